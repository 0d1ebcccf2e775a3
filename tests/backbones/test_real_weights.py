"""Models from the Hub on their real weights, against their libraries' own outputs."""

import shutil

import numpy as np
import pytest
import timm
import torch
from huggingface_hub import hf_hub_download
from PIL import Image
from sklearn.datasets import load_sample_images
from torchvision import transforms
from transformers import AutoImageProcessor, AutoModel

from aristotelian import ImageClassifier, load_backbone

pytestmark = pytest.mark.weights

SIGLIP = "google/siglip-base-patch16-224"
PHOTOS = [Image.fromarray(photo[100:324, 200:424]) for photo in load_sample_images().images]


def assert_pooled_like(name, states, prefix, weights="hub"):
    """`states` holds the library's (B, T, Z) output at each layer, whose first `prefix` tokens are not patches."""
    backbone = load_backbone(name, device="cpu", precision="fp32", weights=weights)
    assert backbone.layers == list(states)
    pools = {"mean": lambda tokens: tokens[:, prefix:].mean(1), "sd": lambda tokens: tokens[:, prefix:].std(1)}
    if prefix:
        pools["cls"] = lambda tokens: tokens[:, 0]
    for pooling, pool in pools.items():
        for layer, ours in backbone.embed(PHOTOS, pooling=pooling).items():
            theirs = pool(states[layer].double().numpy())
            assert np.abs(ours - theirs).max() <= 1e-4 * np.abs(theirs).max(), (layer, pooling)


@pytest.mark.parametrize(("name", "prefix"), [(SIGLIP, 0), ("facebook/dinov2-with-registers-small", 5)])
@torch.no_grad()
def test_a_transformer_gives_the_librarys_hidden_states(name, prefix):
    model = AutoModel.from_pretrained(name)
    inputs = AutoImageProcessor.from_pretrained(name)(
        PHOTOS, do_resize=False, do_center_crop=False, return_tensors="pt"
    )
    output = getattr(model, "vision_model", model)(**inputs, output_hidden_states=True)
    states = {f"block{number}": output.hidden_states[number] for number in range(1, 13)}
    assert_pooled_like(name, states | {"norm": output.last_hidden_state}, prefix)


@torch.no_grad()
def test_convnext_gives_timms_activations():
    name, states = "timm/convnext_tiny.fb_in1k", []
    model = timm.create_model(f"hf-hub:{name}", pretrained=True).eval()
    for block in (block for stage in model.stages for block in stage.blocks):
        block.register_forward_hook(lambda _, __, maps: states.append(maps.flatten(2).mT))
    normalise = transforms.Normalize(model.pretrained_cfg["mean"], model.pretrained_cfg["std"])
    model(torch.stack([normalise(transforms.ToTensor()(photo)) for photo in PHOTOS]))
    assert_pooled_like(name, {f"block{number}": tokens for number, tokens in enumerate(states, 1)}, 0)


@torch.no_grad()
def test_openais_clip_gives_the_activations_of_timms_quick_gelu_model(tmp_path):
    """The tensors come from the repository's OpenCLIP file, which timm converts, and the config is timm's own."""
    name, states = "timm/vit_base_patch32_clip_224.openai", []
    source = {"file": hf_hub_download(name, "open_clip_model.safetensors")}
    model = timm.create_model("vit_base_patch32_clip_quickgelu_224.openai", True, pretrained_cfg_overlay=source).eval()
    torch.save(model.state_dict(), tmp_path / "pytorch_model.bin")
    shutil.copy(hf_hub_download(name, "config.json"), tmp_path)
    for module in (*model.blocks, model.norm):
        module.register_forward_hook(lambda _, __, tokens: states.append(tokens))
    normalise = transforms.Normalize(model.pretrained_cfg["mean"], model.pretrained_cfg["std"])
    model(torch.stack([normalise(transforms.ToTensor()(photo)) for photo in PHOTOS]))
    layers = [*(f"block{number}" for number in range(1, 13)), "norm"]
    assert_pooled_like(name, dict(zip(layers, states, strict=True)), 1, tmp_path)


def test_a_classifier_on_siglip_tells_crops_of_two_photos_apart(tmp_path):
    crops = [
        Image.fromarray(photo[100:324, left : left + 224])
        for left in (170, 200, 230)
        for photo in load_sample_images().images
    ]
    labels = ["temple", "flower"] * 3
    ImageClassifier(backbone=SIGLIP, image_size=64).fit(crops[:4], labels[:4]).save(tmp_path / "model")
    assert list(ImageClassifier.load(tmp_path / "model").predict(crops[4:])) == labels[4:]
