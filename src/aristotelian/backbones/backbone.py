"""A frozen backbone that embeds images at every layer in one forward pass."""

import logging
import os
import threading
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from importlib.util import find_spec
from itertools import islice

import numpy as np
import torch
from PIL import Image

from aristotelian.backbones.batches import dihedral, square_batch
from aristotelian.backbones.building import build_network
from aristotelian.backbones.catalog import HUB, AnyPooling, BackboneSpec, HubSpec, Precision, find_backbone
from aristotelian.backbones.devices.choice import choose_device, is_out_of_memory
from aristotelian.backbones.devices.hardware import choose_precision, computing_in
from aristotelian.backbones.devices.lanes import in_lanes
from aristotelian.backbones.fused.vit import TransformerNetwork
from aristotelian.backbones.network import Forward, Pooled, joined_batches
from aristotelian.backbones.preprocessing import square
from aristotelian.backbones.weights import locate
from aristotelian.errors import AristotelianError

Column = tuple[str, str]

_BATCH_SIZES = {"cpu": 64, "mps": 32, "cuda": 256}
# A core takes about this many pixels at once. Fewer would not repay reading the weights, and more overflow its caches.
_LANE_PIXELS, _MOST_IN_A_LANE = 224**2, 8
_MANY_IMAGES, _NARROW = 32, 384

log = logging.getLogger(__name__)


class Backbone:
    """A frozen backbone, made by `load_backbone`.

    `layers`, `image_size`, `device`, `precision` and `revision` describe it. Several threads may embed with one
    backbone. Their batches take turns.
    """

    def __init__(self, spec: BackboneSpec, image_size: int, device: str, precision: str) -> None:
        spec.check_image_size(image_size)
        spec.check_precision(precision)
        self.image_size = image_size
        self.device = choose_device(device, precision)
        self.precision = choose_precision(precision, self.device)
        checkpoint = locate(spec)
        self.revision = checkpoint.revision
        self._network = build_network(spec, checkpoint, image_size)
        self._spec = replace(spec, found=self._network.found) if isinstance(spec, HubSpec) else spec
        self.layers, self.has_text_tower = self._spec.layers, self._network.project is not None
        self._batch_size = _BATCH_SIZES[self.device.type]
        # One batch already takes all the cores, or the whole GPU.
        self._lock = threading.Lock()
        try:
            self._forward = self._prepared()
        except (RuntimeError, MemoryError) as error:
            if not is_out_of_memory(error):
                raise
            raise _no_room(self) from error

    def _prepared(self) -> Forward:
        if self.precision == "int8":
            from aristotelian.backbones.openvino.int8 import in_int8  # It needs an extra.

            return in_int8(self._network)
        self._network.prepare(self.device, torch.bfloat16 if self.precision == "bf16" else torch.float32)
        return self._network

    @cached_property
    def _forward_many(self) -> Forward:
        """What runs a large batch. On x86, OpenVINO is a fifth quicker for a narrow transformer in float32.

        Attention takes more of the time there. On a wide one it gains nothing, and a few images do not repay compiling.
        """
        network = self._network
        if isinstance(network, TransformerNetwork) and network.blocks and self.precision == "fp32":
            narrow, on_x86 = self._spec.width <= _NARROW, network.blocks[0].split.onednn
            if narrow and on_x86 and self.image_size**2 >= _LANE_PIXELS and find_spec("openvino"):
                from aristotelian.backbones.openvino.transformer import GraphTransformer

                return GraphTransformer(network, int8=False)
        return self._forward

    def __reduce__(self) -> tuple[type["Backbone"], tuple[object, ...]]:
        # Packed weights cannot be copied, so a copy loads its own.
        return Backbone, (self._spec, self.image_size, str(self.device), self.precision)

    def embed(
        self,
        images: Iterable[Image.Image] | np.ndarray,
        layers: Sequence[str] | None = None,
        pooling: AnyPooling = "mean",
    ) -> dict[str, np.ndarray]:
        """Embed PIL images or uint8 (N, H, W, 3) as `{layer: float32 (N, Z)}`, in depth order.

        `layers` defaults to all of them. The network runs only as deep as the deepest one asked for.
        `pooling` is "mean" or "sd", the mean or the standard deviation over patches, or "cls", the CLS token.
        """
        wanted = self.layers if layers is None else [layers] if isinstance(layers, str) else list(layers)
        for layer in wanted:
            self._spec.check_layer(layer)
        self._spec.check_pooling(pooling)
        if not wanted:
            raise AristotelianError("`layers` is empty. Name a layer, or pass None for all of them.")
        if isinstance(images, Image.Image):
            raise AristotelianError("`images` is a single image. Pass it in a list.")
        columns = [(layer, pooling) for layer in self.layers if layer in wanted]
        squares, pieces = (square(image, self.image_size) for image in images), []
        while batch := list(islice(squares, self._batch_size)):
            pieces.append(embed_pixels(self, np.stack(batch), columns))
        if not pieces:
            raise AristotelianError("There are no images to embed. Pass at least one.")
        return {layer: array for (layer, _), array in joined(pieces).items()}


def load_backbone(
    name: str,
    *,
    image_size: int = 224,
    device: str | torch.device = "auto",
    precision: Precision = "auto",
    weights: str | os.PathLike[str] = HUB,
) -> Backbone:
    """Load a backbone by name, such as `dinov2-small`, `vit-base` or `resnet18`, or by its Hub repository.

    `weights` is "hub", a folder that holds the Hub repository's files, or "random" for tests and timing.
    """
    return Backbone(find_backbone(name).with_weights(os.fspath(weights)), image_size, str(device), precision)


def embed_pixels(
    backbone: Backbone,
    pixels: np.ndarray,
    columns: Sequence[Column],
    views: np.ndarray | None = None,
    tick: Callable[[int], object] = lambda count: None,
) -> dict[Column, np.ndarray]:
    """Embed uint8 (N, H, W, 3) as float32 (N, Z) for each column. `tick` gets each finished batch's size.

    Resizing and `views`, (N,), happen on the backbone's device. A batch that overflows its memory is halved.
    """
    views = np.zeros(len(pixels), int) if views is None else views
    pieces, start = [], 0
    while start < len(pixels):
        rows = slice(start, start + backbone._batch_size)
        count = len(pixels[rows])
        try:
            pieces.append(_embed_batch(backbone, pixels[rows], columns, views[rows]))
        except (RuntimeError, MemoryError) as error:
            if not is_out_of_memory(error):
                raise
            if count == 1:
                raise _no_room(backbone) from error
            backbone._batch_size = count // 2
            log.warning("Out of memory on %s: going on in batches of %d", backbone.device, count // 2)
        else:
            start += count
            tick(count)
    return joined(pieces)


def _no_room(backbone: Backbone) -> AristotelianError:
    other = "choose a smaller backbone" if backbone.device.type == "cpu" else "set device to 'cpu'"
    return AristotelianError(
        f"{backbone.device} has too little free memory for {backbone._spec.name}, even one image at a time. Stop what "
        f"else runs there, or {other}."
    )


def joined(pieces: Sequence[dict[Column, np.ndarray]]) -> dict[Column, np.ndarray]:
    return {column: np.concatenate([piece[column] for piece in pieces]) for column in pieces[0]}


def _pooled(backbone: Backbone, squares: torch.Tensor, depth: int, sd: set[int]) -> list[Pooled]:
    """Run the network on a batch. On a CPU each core takes its own images."""
    network = backbone._forward_many if len(squares) >= _MANY_IMAGES else backbone._forward

    def forward(some: torch.Tensor) -> list[Pooled]:
        with torch.inference_mode(), computing_in(backbone.precision, backbone.device):
            return network(some, depth, sd)

    fewest = 2 if backbone.precision == "int8" else 1
    together = min(max(fewest, _LANE_PIXELS // backbone.image_size**2), _MOST_IN_A_LANE)
    with backbone._lock:
        return joined_batches(in_lanes(forward, squares.split(together))) if squares.is_cpu else forward(squares)


@torch.inference_mode()
def _embed_batch(
    backbone: Backbone, pixels: np.ndarray, columns: Sequence[Column], views: np.ndarray
) -> dict[Column, np.ndarray]:
    device, places = backbone.device, [(backbone.layers.index(layer), pooling) for layer, pooling in columns]
    squares = dihedral(square_batch(torch.from_numpy(pixels).to(device), backbone.image_size), views)
    sd = {position for position, pooling in places if pooling == "sd"}
    pooled = _pooled(backbone, squares, max(places)[0] + 1, sd)
    wanted = [pooled[position][pooling] for position, pooling in places]
    # One copy to the host, because each makes the host wait for the GPU.
    arrays = torch.cat(wanted, 1).cpu().split([tensor.shape[1] for tensor in wanted], 1)
    features = {column: array.numpy() for column, array in zip(columns, arrays, strict=True)}
    for (layer, _), array in features.items():
        if not np.isfinite(array).all():
            cure = "Set precision to fp32." if backbone.precision != "fp32" else "Replace its weights."
            raise AristotelianError(
                f"{backbone._spec.name} gave NaN or infinite features at {layer}, in {backbone.precision} on "
                f"{device}. {cure}"
            )
    return features
