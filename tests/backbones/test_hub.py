"""Backbones that are named by their Hub repository, against their libraries' own outputs."""

import json

import numpy as np
import pytest
import timm
import torch
from support.standins import write_vit_with_registers
from transformers import AutoModel, ViTMAEConfig, ViTMAEModel

from aristotelian import AristotelianError, load_backbone
from aristotelian.backbones.catalog import find_backbone

IMAGES = np.random.default_rng(0).integers(0, 256, (2, 64, 64, 3), np.uint8)


def normalised(mean, std):
    return torch.tensor((IMAGES / 255 - mean) / std, dtype=torch.float32).permute(0, 3, 1, 2)


def saved(name, folder, **options):
    model = timm.create_model(name, **options).eval().requires_grad_(False)
    timm.models._hub.save_for_hf(model, folder, safe_serialization=True, model_args=options)
    return model, normalised(model.pretrained_cfg["mean"], model.pretrained_cfg["std"])


@pytest.mark.parametrize(
    ("name", "options", "stage_ends", "last"),
    [
        ("convnext_atto", {}, (2, 4, 10, 12), "block12"),
        ("swin_tiny_patch4_window7_224", {"img_size": 64, "embed_dim": 24}, (2, 4, 10, 12), "norm"),
        ("resnet10t", {}, (1, 2, 3, 4), "block4"),
    ],
)
def test_a_staged_timm_model_gives_timms_own_stages(tmp_path, name, options, stage_ends, last):
    model, pixels = saved(name, tmp_path, **options)
    backbone = load_backbone(f"timm/{name}", image_size=64, precision="fp32", weights=tmp_path)
    features = backbone.embed(IMAGES)
    assert backbone.layers[-1] == last
    for block, maps in zip(stage_ends, model.forward_intermediates(pixels, 4, intermediates_only=True), strict=True):
        assert features[f"block{block}"] == pytest.approx(maps.mean((2, 3)).numpy(), abs=1e-4)
    with pytest.raises(AristotelianError, match="no CLS token"):
        backbone.embed(IMAGES, pooling="cls")


def test_a_timm_vits_registers_are_left_out_of_its_mean_and_it_stops_early(tmp_path):
    model, pixels = saved("vit_tiny_patch16_224", tmp_path, img_size=64, depth=3, reg_tokens=4)
    backbone = load_backbone("timm/vit_tiny_patch16_224", image_size=64, precision="fp32", weights=tmp_path)
    tokens = model.forward_features(pixels).numpy()
    assert backbone.embed(IMAGES)["norm"] == pytest.approx(tokens[:, 5:].mean(1), abs=1e-4)
    assert backbone.embed(IMAGES, pooling="cls")["norm"] == pytest.approx(tokens[:, 0], abs=1e-4)
    backbone._network.steps[2].register_forward_pre_hook(lambda *_: pytest.fail("block3 ran"))
    assert list(backbone.embed(IMAGES, ["block2"])) == ["block2"]


@torch.no_grad()
def test_a_hub_vits_registers_are_left_out_of_its_mean(tmp_path):
    write_vit_with_registers(tmp_path)
    backbone = load_backbone("facebook/dinov2-with-registers-small", image_size=64, precision="fp32", weights=tmp_path)
    output = AutoModel.from_pretrained(tmp_path)(normalised(0.5, 0.25), output_hidden_states=True)
    states = {"block1": output.hidden_states[1], "block2": output.hidden_states[2], "norm": output.last_hidden_state}
    assert backbone.layers == list(states)
    for layer, tokens in states.items():
        assert backbone.embed(IMAGES)[layer] == pytest.approx(tokens[:, 5:].mean(1).numpy(), abs=1e-5)
        assert backbone.embed(IMAGES, pooling="cls")[layer] == pytest.approx(tokens[:, 0].numpy(), abs=1e-5)


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("timm/densenet121", "no chain of blocks"),
        ("timm/no_such_model", "has no model no_such_model"),
        ("microsoft/resnet-50", "with random weights"),
    ],
)
def test_a_model_whose_layers_cannot_be_found_is_refused(name, reason):
    with pytest.raises(AristotelianError, match=f"cannot find the layers of {name}: .*{reason}"):
        load_backbone(name, image_size=64, weights="random")


def test_a_vit_that_drops_patches_or_brings_its_own_code_is_refused(tmp_path):
    write_vit_with_registers(tmp_path)
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 1, "image_size": 64}
    ViTMAEModel(ViTMAEConfig(**sizes)).save_pretrained(tmp_path)
    with pytest.raises(AristotelianError, match="no grid of patches"):
        load_backbone("facebook/vit-mae-base", image_size=64, weights=tmp_path)
    own = {"model_type": "own", "patch_size": 16, "auto_map": {"AutoModel": "own.Model"}} | sizes
    (tmp_path / "config.json").write_text(json.dumps(own))
    with pytest.raises(AristotelianError, match="needs code of its own"):
        load_backbone("someone/own", weights=tmp_path)


@pytest.mark.parametrize(
    ("name", "family"),
    [
        ("timm/convnext_tiny.fb_in1k", "convnext"),
        ("timm/resnet34d.ra2_in1k", "resnet"),
        ("timm/swinv2_tiny_window8_256", "swinv2"),
        ("facebook/dinov2-with-registers-small", "dinov2"),
        ("facebook/dino-vits16", "dino"),
    ],
)
def test_the_family_is_the_names_first_word(name, family):
    assert find_backbone(name).family == family


def test_the_repository_of_a_built_in_backbone_gives_that_backbone():
    assert find_backbone("timm/resnet18.a1_in1k").layers[0] == "stem"
