"""The pooling `sd`, against NumPy's standard deviation of each layer's activations."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from aristotelian.backbones.backbone import Backbone
from aristotelian.backbones.catalog import find_backbone

IMAGES = np.random.default_rng(0).integers(0, 256, (2, 64, 64, 3), np.uint8)
SMALL = {"depth": 2, "width": 64}


def random_backbone(name, precision="fp32", **sizes):
    return Backbone(replace(find_backbone(name).with_weights("random"), **sizes), 64, "cpu", precision)


@pytest.mark.parametrize("precision", ["fp32", "bf16"])
@pytest.mark.parametrize(
    ("name", "sizes", "skipped", "axes"),
    [
        ("resnet18", {}, 0, (2, 3)),
        ("vit-base", SMALL, 1, 1),
        ("timm/convnext_atto", {}, 0, (2, 3)),
        ("timm/test_vit", {}, 1, 1),
    ],
)
def test_sd_is_the_standard_deviation_of_what_the_mean_pools(name, sizes, skipped, axes, precision):
    backbone, outputs = random_backbone(name, precision, **sizes), []
    step = backbone._network.steps[1]
    step.register_forward_hook(lambda _, __, output: outputs.append(output.double().numpy()), prepend=True)
    layer = backbone.layers[1]
    found = backbone.embed(IMAGES, [layer], "sd")[layer]
    assert found.dtype == np.float32
    assert found == pytest.approx(outputs[0][:, skipped:].std(axes), rel=1e-4, abs=1e-6)


def test_sd_is_computed_only_at_the_layers_that_ask_for_it():
    backbone = random_backbone("vit-base", **SMALL)
    pooled = backbone._network(torch.from_numpy(IMAGES), 3, {1})
    assert ["sd" in layer for layer in pooled] == [False, True, False]
    assert backbone._spec.poolings == ["mean", "cls"]
