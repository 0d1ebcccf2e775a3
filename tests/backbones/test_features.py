"""Our features against the libraries' own outputs, with real weights wherever a test can afford them."""

import pickle
from dataclasses import replace
from functools import cache, partial

import numpy as np
import pytest
import timm
import torch
from PIL import Image
from sklearn.datasets import load_sample_images
from torch.utils.flop_counter import FlopCounterMode
from torchvision import transforms
from transformers import AutoImageProcessor, AutoModel

from aristotelian import load_backbone
from aristotelian.backbones.backbone import Backbone
from aristotelian.backbones.catalog import BACKBONES
from aristotelian.backbones.cost import cost_of
from aristotelian.backbones.weights import locate

PHOTOS = [Image.fromarray(photo) for photo in load_sample_images().images]


@cache
def real(name, image_size=224):
    return load_backbone(name, image_size=image_size, device="cpu", precision="fp32")


def assert_close(ours, theirs, tolerance=1e-4):
    assert list(ours) == list(theirs)
    for layer, expected in theirs.items():
        expected = np.asarray(expected)
        assert ours[layer].dtype == np.float32
        assert ours[layer].shape == expected.shape
        assert np.abs(ours[layer] - expected).max() <= tolerance * np.abs(expected).max(), layer


def squares(size):
    resize = transforms.Resize(size, transforms.InterpolationMode.BICUBIC)
    return [(wide := resize(photo)).crop((left := (wide.width - size) // 2, 0, left + size, size)) for photo in PHOTOS]


@torch.no_grad()
def hooked(model, modules, size):
    """The spatial mean of each module's output during the model's own forward pass."""
    outputs = []
    for module in modules:
        module.register_forward_hook(lambda _, __, output: outputs.append(output.mean((2, 3))))
    normalise = transforms.Normalize(model.pretrained_cfg["mean"], model.pretrained_cfg["std"])
    model.eval().forward_features(torch.stack([normalise(transforms.ToTensor()(image)) for image in squares(size)]))
    return outputs


@pytest.mark.parametrize(("name", "size"), [("dinov2-small", 224), ("vit-base", 224), ("vit-base", 112)])
@torch.no_grad()
def test_a_transformer_gives_the_librarys_hidden_states(name, size):
    spec = BACKBONES[name]
    processor = AutoImageProcessor.from_pretrained(spec.checkpoint, revision=spec.revision)
    model = AutoModel.from_pretrained(spec.checkpoint, revision=spec.revision)
    inputs = processor(squares(size), do_resize=False, do_center_crop=False, return_tensors="pt")
    options = {"interpolate_pos_encoding": True} if spec.family == "vit" else {}
    output = model(**inputs, output_hidden_states=True, **options)
    states = {f"block{i}": output.hidden_states[i] for i in range(1, 13)} | {"norm": output.last_hidden_state}
    assert_close(real(name, size).embed(PHOTOS), {layer: tokens[:, 1:].mean(1) for layer, tokens in states.items()})
    assert_close(
        real(name, size).embed(PHOTOS, pooling="cls"),
        {layer: tokens[:, 0] for layer, tokens in states.items()},
    )


@pytest.mark.parametrize("size", [224, 64])
@torch.no_grad()
def test_timms_vit_large_gives_timms_activations(size):
    spec, states = BACKBONES["vit-large-augreg"], []
    model = timm.create_model(f"hf-hub:{spec.checkpoint}@{spec.revision}", pretrained=True, img_size=size).eval()
    for module in (*model.blocks, model.norm):
        module.register_forward_hook(lambda _, __, output: states.append(output))
    normalise = transforms.Normalize(model.pretrained_cfg["mean"], model.pretrained_cfg["std"])
    model.forward_features(normalise(transforms.ToTensor()(squares(size)[0]))[None])
    backbone = load_backbone(spec.name, image_size=size, device="cpu", precision="fp32")
    for pooling, pool in {"mean": lambda tokens: tokens[:, 1:].mean(1), "cls": lambda tokens: tokens[:, 0]}.items():
        assert_close(
            backbone.embed(PHOTOS[:1], pooling=pooling), dict(zip(spec.layers, map(pool, states), strict=True))
        )


def test_timms_vit_takes_another_depth_and_width():
    spec = replace(BACKBONES["vit-large-augreg"].with_weights("random"), depth=2, width=16)
    features = Backbone(spec, 112, "cpu", "fp32").embed(PHOTOS)
    assert {layer: rows.shape for layer, rows in features.items()} == dict.fromkeys(spec.layers, (2, 16))


def test_a_resnet_gives_timms_activations():
    model = timm.create_model("resnet18.a1_in1k", pretrained=True)
    blocks = [module for module in model.modules() if isinstance(module, timm.models.resnet.BasicBlock)]
    names = ["stem", *(f"block{i}" for i in range(1, 9))]
    assert_close(
        real("resnet18").embed(PHOTOS),
        dict(zip(names, hooked(model, [model.maxpool, *blocks], 224), strict=True)),
    )


def test_a_vgg_from_a_folder_gives_timms_activations(tmp_path):
    model = timm.create_model("vgg11.tv_in1k")
    timm.models._hub.save_for_hf(model, tmp_path, safe_serialization=True)
    relus = [module for module in model.features if isinstance(module, torch.nn.ReLU)]
    expected = {f"conv{i}": output for i, output in enumerate(hooked(model, relus, 64), start=1)}
    backbone = load_backbone("vgg11", image_size=64, precision="fp32", weights=tmp_path)
    assert_close(backbone.embed(PHOTOS), expected)


@pytest.mark.parametrize("name", sorted(set(BACKBONES) - {"resnet18", "vgg11", "vit-base", "dinov2-small"}))
def test_every_other_architecture_has_the_layers_and_the_cost_that_the_catalogue_lists(name, monkeypatch):
    monkeypatch.setattr(torch.backends.mkldnn, "enabled", False)  # The counter cannot see into oneDNN.
    spec = BACKBONES[name]
    backbone = load_backbone(name, image_size=2 * (spec.patch or 16), device="cpu", precision="fp32", weights="random")
    with FlopCounterMode(display=False) as counter:
        features = backbone.embed(PHOTOS)
    assert list(features) == spec.layers
    assert features[spec.layers[-1]].shape == (2, spec.width)
    cost = cost_of(spec, backbone.image_size)
    assert cost.feature_bytes == len(spec.poolings) * sum(rows[0].nbytes for rows in features.values())
    assert cost.flops == pytest.approx(counter.get_total_flops() / 2, rel=0.03)


@pytest.mark.parametrize("name", ["resnet18", "dinov2-small"])
def test_an_images_features_do_not_depend_on_its_batch(name):
    crowd = np.random.default_rng(0).integers(0, 256, (11, 56, 56, 3), np.uint8)
    crowd[9] = squares(56)[0]
    together = real(name, 56).embed(crowd)
    assert_close({layer: rows[9:10] for layer, rows in together.items()}, real(name, 56).embed(squares(56)[:1]))


def test_one_pass_gives_the_layers_asked_for_in_depth_order_and_goes_no_deeper():
    backbone = load_backbone("resnet18", image_size=56, device="cpu", precision="fp32")
    everything, ran = backbone.embed(PHOTOS), []
    for position, step in enumerate(backbone._network.steps):
        step.register_forward_hook(lambda *_, position=position: ran.append(position))
    chosen = backbone.embed(PHOTOS, ["block3", "stem"])
    assert_close(chosen, {layer: everything[layer] for layer in ("stem", "block3")})
    assert ran == [0, 1, 2, 3]


@pytest.mark.parametrize("name", ["resnet18", "dinov2-small"])
def test_bf16_is_close_to_fp32_but_not_the_same(name):
    narrow = load_backbone(name, image_size=56, device="cpu", precision="bf16").embed(PHOTOS)
    exact = real(name, 56).embed(PHOTOS)
    assert_close(narrow, exact, tolerance=0.1)
    assert not np.array_equal(narrow["block8"], exact["block8"])


@pytest.mark.parametrize("name", ["resnet50", "dinov2-small"])
def test_the_plain_kernels_that_a_gpu_runs_agree_with_the_packed_ones(name, monkeypatch):
    packed = real(name, 56).embed(PHOTOS)
    monkeypatch.setattr(torch.backends.mkldnn, "enabled", False)
    assert_close(load_backbone(name, image_size=56, device="cpu", precision="fp32").embed(PHOTOS), packed)


def test_a_backbone_that_has_run_can_be_sent_to_another_process():
    features = real("resnet18", 56).embed(PHOTOS)
    assert_close(pickle.loads(pickle.dumps(real("resnet18", 56))).embed(PHOTOS), features)


def test_a_transformers_blocks_compile_to_one_graph_that_they_share(monkeypatch):
    monkeypatch.setattr(torch.backends.mkldnn, "enabled", False)
    graphs = []
    monkeypatch.setattr(
        torch, "compile", partial(torch.compile, backend=lambda graph, _: graphs.append(graph) or graph)
    )
    backbone = load_backbone("dinov2-small", image_size=56, device="cpu", precision="fp32")
    eager = backbone.embed(PHOTOS)
    backbone._network.compile_blocks()
    assert_close(backbone.embed(PHOTOS), eager)
    assert len(graphs) == 1


def test_blocks_that_fail_to_compile_run_as_they_are_and_torchs_settings_stay(monkeypatch, caplog):
    def backend(graph, inputs):
        raise RuntimeError("no Python.h")

    monkeypatch.setattr(torch.backends.mkldnn, "enabled", False)
    monkeypatch.setattr(torch, "compile", partial(torch.compile, backend=backend))
    backbone = load_backbone("dinov2-small", image_size=28, device="cpu", precision="fp32")
    eager = backbone.embed(PHOTOS)
    backbone._network.compile_blocks()
    assert_close(backbone.embed(PHOTOS), eager)
    assert "could not compile" in caplog.text
    with pytest.raises(Exception, match=r"no Python\.h"):
        torch.compile(lambda values: values + 1)(torch.ones(1))


@pytest.mark.parametrize("size", [56, 224])
def test_dinov2_from_its_own_files_is_exactly_what_transformers_builds(size):
    folder = locate(BACKBONES["dinov2-small"]).tensors.parent
    ours, theirs = (
        load_backbone("dinov2-small", image_size=size, precision="fp32", weights=weights).embed(PHOTOS[:1])
        for weights in ("hub", folder)
    )
    np.testing.assert_equal(ours, theirs)
