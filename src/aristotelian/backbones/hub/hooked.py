"""A model that runs as its library wrote it, with forward hooks that pool each block's output."""

import math
import threading
from collections.abc import Callable, Collection, Sequence
from contextlib import ExitStack, suppress
from typing import Any, get_args

import torch
from torch import Tensor, nn

from aristotelian.backbones.catalog import PROJECTED, Pooling
from aristotelian.backbones.hub.normalisation import Normalisation
from aristotelian.backbones.network import Network, Pooled, moments

_PROBES = 3
# Lanes share a model and its hooks, so each keeps here what the hooks are to call.
_LANE = threading.local()


class _DeepEnough(Exception):
    """Raised by a hook to end the forward pass once the deepest wanted layer has run."""


class HookedNetwork(Network):
    """A network in which `features` runs `model` on normalised pixels, and hooks pool each of `blocks`.

    `prefix` counts the tokens before the patches, such as CLS and registers, given the number of all tokens.
    The first is a CLS token if the model has a parameter whose name ends in `cls_name`.
    """

    def __init__(
        self,
        model: nn.Module,
        features: Callable[[Tensor], Tensor],
        blocks: Sequence[nn.Module],
        prefix: Callable[[int], int],
        normalisation: Normalisation,
        cls_name: str = "cls_token",
    ) -> None:
        super().__init__(blocks, *normalisation)
        self.model, self._features, self._prefix = model.eval(), features, prefix
        self._has_cls = any(name.endswith(cls_name) for name, _ in model.named_parameters())
        for block in blocks:
            block.register_forward_hook(_report)

    @property
    def depth(self) -> int:
        return len(self.found[0])

    def survey(self, image_size: int, check_tokens: bool = True) -> None:
        """Find the layers and poolings. Raises `ValueError` if the blocks do not give maps or tokens of each image."""
        seen: list[Tensor] = []
        pixels = torch.randint(256, (_PROBES, image_size, image_size, 3), dtype=torch.uint8)
        with ExitStack() as hooks:
            for first in self.steps[:1] if check_tokens else ():
                hooks.enter_context(first.register_forward_pre_hook(self._check_tokens))
            last = self._run(pixels, lambda output: seen.append(output.clone()))
        if not seen or len(seen) != len(self.steps):
            raise ValueError("it is no chain of blocks that we know")
        if not all(output.ndim in (3, 4) and len(output) == _PROBES for output in seen):
            raise ValueError("its blocks give neither maps nor tokens")
        normed = isinstance(last, Tensor) and last.shape == seen[-1].shape and not torch.equal(last, seen[-1])
        pooled = [self.pool(output) for output in seen]
        layers = [f"block{number}" for number in range(1, len(seen) + 1)] + ["norm"] * normed
        self.found = (tuple(layers), tuple(name for name in get_args(Pooling) if all(name in each for each in pooled)))

    def forward(self, pixels: Tensor, depth: int, sd: Collection[int] = ()) -> list[Pooled]:
        pooled: list[Pooled] = []

        def keep(output: Tensor) -> None:
            pooled.append(self.pool(output, len(pooled) in sd))
            if self.project and len(pooled) == self.depth:
                pooled[-1][PROJECTED] = nn.functional.normalize(self.project(output).float())
            if len(pooled) == depth:
                raise _DeepEnough

        with suppress(_DeepEnough):
            keep(self._run(pixels, keep))
        return pooled

    def pool(self, activations: Tensor, sd: bool = False) -> Pooled:
        activations = activations.float()
        if activations.ndim == 4:
            _, first, second, third = activations.shape
            # Images are square, so the axis that differs is that of the channels.
            last = first == second != third or (first == third and getattr(self.model, "output_fmt", "") == "NHWC")
            return moments(activations, (1, 2) if last else (2, 3), sd)
        prefix = self._prefix(activations.shape[1])
        patches = activations.shape[1] - prefix
        if prefix < 0 or math.isqrt(patches) ** 2 != patches:
            raise ValueError("its tokens are no grid of patches")
        pooled = moments(activations[:, prefix:], (1,), sd)
        return pooled | {"cls": activations[:, 0].clone()} if prefix and self._has_cls else pooled

    def _check_tokens(self, _: nn.Module, inputs: tuple[Any, ...]) -> None:
        """Raise if a token that is taken for a patch is the same for every image, as a learned one is at the start."""
        if inputs and (tokens := inputs[0]).ndim == 3 and (prefix := self._prefix(tokens.shape[1])) >= 0:
            patches = tokens[:, prefix:]
            if (patches == patches[:1]).all((0, 2)).any():
                raise ValueError("it has learned tokens after its patches")

    def _run(self, pixels: Tensor, on_output: Callable[[Tensor], None]) -> Tensor:
        _LANE.on_output = on_output
        try:
            return self._features(self.normalise(pixels))
        finally:
            del _LANE.on_output


def _report(_: object, __: object, output: Any) -> None:
    if on_output := getattr(_LANE, "on_output", None):
        on_output(output[0] if isinstance(output, tuple) else output)
