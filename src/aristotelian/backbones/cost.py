"""What a backbone costs to run and to store, known without loading it."""

from typing import NamedTuple

from aristotelian.backbones.catalog import BACKBONES, BackboneSpec, OutsideSpec

# What a backbone from outside the catalogue is taken to have.
USUAL_LAYERS = 24

_FLOAT = 4

# checkpoint: (GFLOP for an image of 224 px, its layers' widths summed, millions of parameters)
_CNNS = {
    "timm/vgg11.tv_in1k": (15.0, 2752, 133),
    "timm/vgg16.tv_in1k": (30.7, 4224, 138),
    "timm/vgg19.tv_in1k": (39.0, 5504, 144),
    "timm/resnet18.a1_in1k": (3.6, 1984, 12),
    "timm/resnet50.a1_in1k": (8.2, 15168, 26),
    "timm/resnet152.a1_in1k": (23.0, 47936, 60),
}


class Cost(NamedTuple):
    flops: float
    """For one image."""
    feature_bytes: int
    """For one image, over all layers and poolings."""
    weight_bytes: float


def cost_of(spec: BackboneSpec, image_size: int) -> Cost:
    if isinstance(spec, OutsideSpec):  # Nothing is known of it, so it is taken to be of middling size.
        spec = BACKBONES["vit-base"]
    if spec.patch is None:
        gigaflops, widths, millions = _CNNS[spec.checkpoint]
        return Cost(1e9 * gigaflops * (image_size / 224) ** 2, _FLOAT * widths, _FLOAT * 1e6 * millions)
    tokens, parameters = (image_size // spec.patch) ** 2 + 1, 12 * spec.depth * spec.width**2
    flops = 2 * tokens * parameters + 4 * spec.depth * tokens**2 * spec.width
    return Cost(flops, _FLOAT * len(spec.poolings) * len(spec.layers) * spec.width, _FLOAT * parameters)
