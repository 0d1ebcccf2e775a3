"""int8, and the float32 graph that large batches take."""

import os
import subprocess
import sys
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
import torch
from PIL import Image
from sklearn.datasets import load_sample_image

from aristotelian import AristotelianError, load_backbone
from aristotelian.backbones.backbone import Backbone, embed_pixels
from aristotelian.backbones.catalog import BACKBONES

GREY = Image.fromarray(load_sample_image("china.jpg")).convert("L")
# Small, grey and alike, as medical images are.
CROPS = np.stack(
    [GREY.crop((left, 250, left + 170, 420)).resize((28, 28)).convert("RGB") for left in range(0, 400, 50)]
)
on_x86 = pytest.mark.skipif(torch.backends.cpu.get_cpu_capability() not in ("AVX2", "AVX512"), reason="It is for x86.")


def tiny(precision, size=32, depth=2, width=64):
    return Backbone(replace(BACKBONES["vit-base"], depth=depth, width=width, weights="random"), size, "cpu", precision)


def every_column(backbone, pixels=CROPS):
    return embed_pixels(backbone, pixels, list(product(backbone.layers, ["mean", "cls", "sd"])))


def centred_cosine(rounded, exact):
    return torch.cosine_similarity(*(torch.tensor(each - exact.mean(0)) for each in (rounded, exact))).mean()


@pytest.fixture(scope="module")
def dinov2():
    backbone = load_backbone("dinov2-small", precision="int8")
    return backbone, every_column(backbone)


def test_int8_keeps_what_tells_similar_images_apart_at_every_layer_and_pooling(dinov2):
    for column, exact in every_column(load_backbone("dinov2-small", device="cpu", precision="fp32")).items():
        assert 0.98 <= centred_cosine(dinov2[1][column], exact) < 0.9999999, column


@pytest.mark.parametrize("rows", [[5], [7, 0, 2]])
def test_an_images_int8_features_do_not_depend_on_the_other_images(dinov2, rows):
    backbone, features = dinov2
    np.testing.assert_equal(every_column(backbone, CROPS[rows]), {key: each[rows] for key, each in features.items()})


def test_int8_may_stop_early_and_then_go_deeper():
    backbone = tiny("int8")
    first = backbone.embed(CROPS, ["block1"], "sd")["block1"]
    assert backbone.embed(CROPS, pooling="sd")["block1"] == pytest.approx(first, abs=1e-5)


def test_the_first_sixth_of_a_wide_transformer_is_not_rounded():
    rounded, exact = (tiny(precision, depth=6, width=448).embed(CROPS) for precision in ("int8", "fp32"))
    assert np.abs(rounded["block1"] - exact["block1"]).max() < 1e-5 < np.abs(rounded["block2"] - exact["block2"]).max()


def test_a_model_from_outside_the_catalogue_runs_in_int8_one_image_at_a_time():
    rounded, exact = (
        load_backbone("timm/test_vit", image_size=64, precision=each, weights="random") for each in ("int8", "fp32")
    )
    features, expected = rounded.embed(CROPS)["norm"], exact.embed(CROPS)["norm"]
    assert centred_cosine(features, expected) > 0.999
    assert np.abs(features - expected).max() > 1e-5
    assert (rounded.embed(CROPS[3:4])["norm"] == features[3]).all()


@on_x86
def test_openvino_reports_to_nobody_and_does_not_overflow_without_vnni(tmp_path):
    script = """
import numpy, torch
from aristotelian.backbones.openvino.engine import Engine
from aristotelian.backbones.openvino.layers import int8_linear
layer = torch.nn.Linear(63, 16, bias=False).requires_grad_(False)
layer.weight.fill_(1)
tokens = torch.tensor([0.0, 1, -1, 1, -1]).view(1, 5, 1).repeat(1, 1, 63)
(found,) = Engine(lambda node: [int8_linear(node, layer)], tokens.shape, 1)(tokens)
numpy.testing.assert_allclose(found, layer(tokens), atol=0.01)
"""
    # OpenVINO is silent on a CI service anyway. Where it reports, it first stores an identifier in the home folder.
    elsewhere = {"CI", "TF_BUILD", "JENKINS_URL", "OPENVINO_TELEMETRY_OPTOUT"}
    environment = {name: value for name, value in os.environ.items() if name not in elsewhere}
    environment |= {"HOME": str(tmp_path), "ONEDNN_MAX_CPU_ISA": "AVX2"}
    subprocess.run([sys.executable, "-c", script], env=environment, check=True)
    assert not list(tmp_path.iterdir())


def test_int8_without_its_extra_says_how_to_install_it(monkeypatch):
    monkeypatch.setattr("aristotelian.backbones.devices.choice.find_spec", lambda _: None)
    with pytest.raises(AristotelianError, match=r"int8 needs OpenVINO.*\[openvino\]"):
        tiny("int8")


@on_x86
@pytest.mark.parametrize("installed", [True, False])
def test_a_large_batch_in_fp32_gives_what_a_small_one_does(monkeypatch, installed):
    monkeypatch.setattr("aristotelian.backbones.backbone.find_spec", lambda _: installed)
    backbone, in_torch = tiny("fp32", size=224), []
    expected = every_column(backbone)
    backbone._network.blocks[0].register_forward_hook(lambda *_: in_torch.append(True))
    for column, features in every_column(backbone, np.concatenate([CROPS] * 4)).items():
        assert features[-len(CROPS) :] == pytest.approx(expected[column], abs=1e-4), column
    assert bool(in_torch) != installed
