"""A frozen backbone that embeds images at every layer in one forward pass."""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from importlib import import_module
from itertools import islice

import numpy as np
import torch
from PIL import Image

from aristotelian.backbones.catalog import HUB, BackboneSpec, Pooling, Precision, find_backbone
from aristotelian.backbones.hardware import choose_device, choose_precision
from aristotelian.backbones.images import square
from aristotelian.backbones.network import Network
from aristotelian.backbones.weights import Checkpoint, locate
from aristotelian.errors import AristotelianError, first_line

# Larger batches gain nothing on a CPU, where they only overflow its caches.
_BATCH_SIZES = {"cpu": 8, "mps": 32, "cuda": 128}


class Backbone:
    """Made by `load_backbone`. `layers`, `image_size`, `device`, `precision` and `revision` describe it."""

    def __init__(self, spec: BackboneSpec, image_size: int, device: str, precision: str) -> None:
        spec.check_image_size(image_size)
        self.layers = spec.layers
        self.image_size = image_size
        self.device = choose_device(device)
        self.precision = choose_precision(precision, self.device)
        checkpoint = locate(spec)
        self.revision = checkpoint.revision
        self._spec = spec
        self._network = _build(spec, checkpoint, image_size).eval().requires_grad_(False)
        self._network.tune(self.device, torch.bfloat16 if self.precision == "bf16" else torch.float32)

    def __reduce__(self) -> tuple[type["Backbone"], tuple[object, ...]]:
        # Packed weights cannot be copied, so a copy loads its own.
        return Backbone, (self._spec, self.image_size, str(self.device), self.precision)

    def embed(
        self,
        images: Iterable[Image.Image] | np.ndarray,
        layers: Sequence[str] | None = None,
        pooling: Pooling = "mean",
    ) -> dict[str, np.ndarray]:
        """PIL images or uint8 (N, H, W, 3) to `{layer: float32 (N, Z)}`, in depth order.

        `layers` defaults to all of them. The network runs only as deep as the deepest one asked for.
        """
        wanted = self.layers if layers is None else [layers] if isinstance(layers, str) else list(layers)
        for layer in wanted:
            self._spec.check_layer(layer)
        self._spec.check_pooling(pooling)
        if not wanted:
            raise AristotelianError("`layers` is empty. Name a layer, or pass None for all of them.")
        if isinstance(images, Image.Image):
            raise AristotelianError("`images` is a single image. Pass it in a list.")
        squares = (square(image, self.image_size) for image in images)
        features = embed_squares(self, squares, wanted, [pooling])
        return {layer: array for (layer, _), array in features.items()}


def load_backbone(
    name: str,
    *,
    image_size: int = 224,
    device: str | torch.device = "auto",
    precision: Precision = "auto",
    weights: str | os.PathLike[str] = HUB,
) -> Backbone:
    """Load a backbone by name, such as `dinov2-small`, `vit-base` or `resnet18`.

    `weights` is "hub", a folder that holds the Hub repository's files, or "random" for tests and timing.
    """
    return Backbone(find_backbone(name).with_weights(os.fspath(weights)), image_size, str(device), precision)


def embed_squares(
    backbone: Backbone, squares: Iterable[np.ndarray], layers: Sequence[str], poolings: Sequence[Pooling]
) -> dict[tuple[str, Pooling], np.ndarray]:
    """Images that are already at the backbone's size, to `{(layer, pooling): float32 (N, Z)}`."""
    device = backbone.device
    reached = backbone.layers[: max(map(backbone.layers.index, layers)) + 1]
    pieces = defaultdict(list)
    squares = iter(squares)
    # Autocast is for the modules that we have no kernels for.
    with torch.inference_mode(), torch.autocast(device.type, torch.bfloat16, backbone.precision == "bf16"):
        while batch := list(islice(squares, _BATCH_SIZES[device.type])):
            outputs = backbone._network(torch.from_numpy(np.stack(batch)).to(device))
            for layer, pooled in zip(reached, outputs, strict=False):
                for pooling in poolings if layer in layers else ():
                    pieces[layer, pooling].append(pooled[pooling].cpu().numpy())
    if not pieces:
        raise AristotelianError("There are no images to embed. Pass at least one.")
    features = {column: np.concatenate(arrays) for column, arrays in pieces.items()}
    for (layer, _), array in features.items():
        if not np.isfinite(array).all():
            cure = "Set precision to fp32." if backbone.precision != "fp32" else "Replace its weights."
            raise AristotelianError(
                f"{backbone._spec.name} gave NaN or infinite features at {layer}, in {backbone.precision} on "
                f"{device}. {cure}"
            )
    return features


def _build(spec: BackboneSpec, checkpoint: Checkpoint, image_size: int) -> Network:
    # Each library takes seconds to import, so only the one in use is.
    family = import_module(f"aristotelian.backbones.{'transformer' if spec.patch else 'cnn'}")
    try:
        # Random weights must be the same in every job, and must not disturb the caller's generator.
        with torch.random.fork_rng(devices=[]), torch.no_grad():
            torch.default_generator.manual_seed(0)
            network = family.build(spec, checkpoint.tensors, image_size)
        if len(network.steps) != len(spec.layers):
            raise ValueError(f"they have {len(network.steps)} layers, not {len(spec.layers)}")
    except Exception as error:  # Each library and file format has errors of its own.
        if checkpoint.tensors is None:
            raise
        folder = checkpoint.tensors.parent
        # The Hub's cache keeps a repository as <repository>/snapshots/<commit>.
        cure = (
            f"Delete {folder.parent.parent} and run again."
            if spec.weights == HUB
            else f"Replace them with the files of https://huggingface.co/{spec.checkpoint}."
        )
        raise AristotelianError(
            f"The weights of {spec.name} in {folder} will not load ({first_line(error)}). {cure}"
        ) from error
    return network
