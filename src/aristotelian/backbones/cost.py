"""What a backbone costs to run and to store, known without loading it."""

from typing import NamedTuple

import numpy as np

from aristotelian.backbones.catalog import BACKBONES, BackboneSpec, HubSpec

# The number of layers that is assumed for a backbone from outside the catalogue.
USUAL_LAYERS = 24

_FLOAT_BYTES = 4
_WIDEST_WITHOUT_HUGE_PATCHES = 384

# checkpoint: (GFLOP for an image of 224 px, its layers' widths summed, millions of parameters)
_CNNS = {
    "timm/vgg11.tv_in1k": (15.0, 2752, 133),
    "timm/vgg16.tv_in1k": (30.7, 4224, 138),
    "timm/vgg19.tv_in1k": (39.0, 5504, 144),
    "timm/resnet18.a1_in1k": (3.6, 1984, 12),
    "timm/resnet50.a1_in1k": (8.2, 15168, 26),
    "timm/resnet152.a1_in1k": (23.0, 47936, 60),
}

# By depth: a VGG's convolutions or a ResNet's blocks at each resolution.
_STAGES: dict[str, dict[int, tuple[int, ...]]] = {
    "vgg": {8: (1, 1, 2, 2, 2), 13: (2, 2, 3, 3, 3), 16: (2, 2, 4, 4, 4)},
    "resnet": {8: (2, 2, 2, 2), 16: (3, 4, 6, 3), 50: (3, 8, 36, 3)},
}


class Cost(NamedTuple):
    flops: float
    """For one image."""
    feature_bytes: int
    """For one image, over all layers and poolings."""
    weight_bytes: float


def cost_of(spec: BackboneSpec, image_size: int) -> Cost:
    if isinstance(spec, HubSpec):  # Nothing is known of it, so it is taken to be of middling size.
        spec = BACKBONES["vit-base"]
    if spec.patch is None:
        gigaflops, widths, millions = _CNNS[spec.checkpoint]
        return Cost(1e9 * gigaflops * (image_size / 224) ** 2, _FLOAT_BYTES * widths, _FLOAT_BYTES * 1e6 * millions)
    tokens, parameters = (image_size // spec.patch) ** 2 + 1, 12 * spec.depth * spec.width**2
    flops = 2 * tokens * parameters + 4 * spec.depth * tokens**2 * spec.width
    return Cost(flops, _FLOAT_BYTES * len(spec.poolings) * len(spec.layers) * spec.width, _FLOAT_BYTES * parameters)


def exact_blocks(depth: int, width: int) -> int:
    """Count the first blocks of one of our transformers that stay in float32 when it runs in int8.

    Those wider than DINOv2-S give a few patches huge values, which then make up most of the pooling `sd`. Which
    patches get them is settled early, and a small error there can change it.
    """
    return depth // 6 if width > _WIDEST_WITHOUT_HUGE_PATCHES else 0


def int8_share(spec: BackboneSpec) -> float:
    """Give the share of the FLOP that can run in int8."""
    if isinstance(spec, HubSpec):
        return 0.5
    return 0 if spec.is_cnn else 1 - exact_blocks(spec.depth, spec.width) / spec.depth


def shares_by_depth(spec: BackboneSpec, layers: int) -> np.ndarray:
    """Give the share of the FLOP spent up to each layer. A backbone from outside is taken to have equal layers."""
    if isinstance(spec, HubSpec):
        costs = [1.0] * layers
    elif spec.patch:
        costs = [1.0] * spec.depth + [0]
    elif spec.family == "vgg":
        stages = np.repeat(np.arange(5), _STAGES["vgg"][spec.depth])
        widths = np.minimum(64 * 2**stages, 512)
        costs = list(np.append(3, widths[:-1]) * widths / 4**stages)
    else:
        # In 1 x 1 convolutions of 64 channels at a quarter of the image's side. Each halving doubles the channels.
        usual, first, halving = (18, 18, 14) if spec.width == 512 else (17, 18, 29)
        costs = [3 * 49 * 4 / 64]
        for stage, blocks in enumerate(_STAGES["resnet"][spec.depth]):
            costs += [halving if stage else first] + [usual] * (blocks - 1)
    return np.cumsum(costs) / np.sum(costs)
