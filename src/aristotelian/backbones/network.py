"""What every family of backbones provides."""

from collections.abc import Callable, Collection, Sequence

import torch
from torch import Tensor, nn

from aristotelian.backbones.catalog import Pooling
from aristotelian.backbones.fused.kernels import Kernel

Pooled = dict[str, Tensor]
Forward = Callable[[Tensor, int, Collection[int]], list[Pooled]]


def moments(activations: Tensor, axes: tuple[int, ...], sd: bool) -> Pooled:
    """Pool over `axes` in float32: the mean, and if `sd` the standard deviation, which divides by N."""
    mean = activations.mean(axes, keepdim=True, dtype=torch.float32)
    pooled = {"mean": mean.flatten(1)}
    if sd:
        pooled["sd"] = (activations.float() - mean).square().mean(axes).sqrt()
    return pooled


def joined_batches(batches: Sequence[list[Pooled]]) -> list[Pooled]:
    """Join what a network gave for several batches, as if they had been one."""
    layers = zip(*batches, strict=True)
    return [{pooling: torch.cat([each[pooling] for each in layer]) for pooling in layer[0]} for layer in layers]


class Network(nn.Module):
    """A chain of steps, each of which ends at one of the backbone's layers."""

    mean: Tensor
    std: Tensor
    found: tuple[tuple[str, ...], tuple[Pooling, ...]]
    """Set only by a network whose layers and poolings were not known beforehand."""
    project: Callable[[Tensor], Tensor] | None
    """Set only where there is a text tower. It maps the last layer's tokens to that tower's space."""

    def __init__(self, steps: Sequence[nn.Module], mean: Sequence[float], std: Sequence[float]) -> None:
        super().__init__()
        self.steps, self.project = nn.ModuleList(steps), None
        self.register_buffer("mean", torch.tensor(mean).view(-1, 1, 1))
        self.register_buffer("std", torch.tensor(std).view(-1, 1, 1))

    @property
    def depth(self) -> int:
        """The number of layers."""
        return len(self.steps)

    def prepare(self, device: torch.device, dtype: torch.dtype) -> None:
        """Move to `device`, and set the kernels to `dtype`. Norms, pooling and the residual stream stay in float32."""
        for module in self.modules():
            if isinstance(module, Kernel):
                module.prepare(device, dtype)
        self.to(device)

    def pool(self, activations: Tensor, sd: bool = False) -> Pooled:
        """Pool a layer's output to one float32 (B, Z) tensor for each pooling (Equation 1)."""
        raise NotImplementedError

    def forward(self, pixels: Tensor, depth: int, sd: Collection[int] = ()) -> list[Pooled]:
        """Give the pooled features of the first `depth` layers for uint8 (B, H, W, 3). No other layer runs.

        `sd` holds the positions, from 0, of the layers that also give the pooling `sd`.
        """
        activations, pooled = self.normalise(pixels), []
        for position, step in enumerate(list(self.steps)[:depth]):
            activations = step(activations)
            pooled.append(self.pool(activations, position in sd))
        return pooled

    def normalise(self, pixels: Tensor) -> Tensor:
        """Normalise uint8 (B, H, W, 3) as (B, 3, H, W). Channels stay last in memory, which suits convolutions."""
        return (pixels.permute(0, 3, 1, 2).float() / 255 - self.mean) / self.std

    def compile_blocks(self) -> None:
        """Compile the blocks with torch, if they are alike and can share one compilation. By default, do nothing."""
