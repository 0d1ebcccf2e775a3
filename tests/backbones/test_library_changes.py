"""What happens when torch, timm or transformers no longer has something that we rely on."""

from dataclasses import replace
from functools import wraps

import numpy as np
import pytest
import timm
import torch
from torch import nn
from transformers import Dinov2Config, Dinov2Model, ViTModel

from aristotelian import AristotelianError, load_backbone
from aristotelian.backbones.backbone import Backbone
from aristotelian.backbones.catalog import BACKBONES
from aristotelian.backbones.fused import kernels, transformer
from aristotelian.backbones.weights import locate

IMAGES = np.random.default_rng(0).integers(0, 256, (2, 64, 64, 3), np.uint8)


def features(name):
    # From a folder, DINOv2 is built by transformers.
    spec = BACKBONES[name]
    spec = spec.with_weights(str(locate(spec).tensors.parent) if name == "dinov2-small" else "random")
    if spec.family == "vit":
        spec = replace(spec, depth=2, width=64)
    backbone = Backbone(spec, 56 if spec.patch == 14 else 64, "cpu", "fp32")
    return {pooling: backbone.embed(IMAGES, pooling=pooling) for pooling in [*spec.poolings, "sd"]}


def assert_same_with_one_notice(name, expected, caplog, library):
    for found in (features(name), features(name)):
        for pooling, layers in expected.items():
            assert list(found[pooling]) == list(layers)
            for layer, rows in layers.items():
                assert np.abs(found[pooling][layer] - rows).max() <= 1e-4 * np.abs(rows).max(), (layer, pooling)
    (message,) = [record.getMessage() for record in caplog.records if record.name.startswith("aristotelian")]
    assert f"this version of {library}" in message


def rename(model, old, new):
    """Rename an attribute in each module that has it, as a new release might, while the module's own code works on."""
    for module in model.modules():
        for table in (module.__dict__, module._modules, module._parameters):
            if old in table:
                table[new] = table.pop(old)
                hide_from_us(module, old, new)


def hide_from_us(module, old, new):
    class Renamed(type(module)):
        @wraps(type(module).forward)
        def forward(self, *arguments, **options):
            return self._with_old_name(super().forward, *arguments, **options)

        def forward_features(self, *arguments):
            return self._with_old_name(super().forward_features, *arguments)

        def _with_old_name(self, method, *arguments, **options):
            self.__dict__[old] = getattr(self, new)
            try:
                return method(*arguments, **options)
            finally:
                del self.__dict__[old]

    module.__class__ = Renamed


def after(monkeypatch, owner, function, change):
    """Apply `change` to what `function` returns, or for `__init__` to the new object."""
    original = getattr(owner, function)

    def changed(*arguments, **options):
        result = original(*arguments, **options)
        change(arguments[0] if function == "__init__" else result)
        return result

    monkeypatch.setattr(owner, function, changed)


@pytest.mark.skipif(torch.backends.cpu.get_cpu_capability() not in ("AVX2", "AVX512"), reason="oneDNN is for x86.")
@pytest.mark.parametrize(
    ("name", "operation", "replacement"),
    [
        ("resnet18", "_convolution_pointwise", None),
        ("vit-base", "_is_mkldnn_bf16_supported", None),
        ("resnet18", "_reorder_convolution_weight", torch.ops.aten.relu),
    ],
    ids=["gone", "query gone", "other arguments"],
)
def test_without_a_private_operation_plain_torch_gives_the_same(
    monkeypatch, request, caplog, name, operation, replacement
):
    class Changed:
        def __getattr__(self, attribute):
            if attribute != operation:
                return getattr(torch.ops.mkldnn, attribute)
            if replacement is None:
                raise AttributeError(f"'mkldnn' object has no attribute {attribute!r}")
            return replacement

    expected = features(name)
    monkeypatch.setattr(kernels, "_ONEDNN", Changed())
    kernels.onednn_works.cache_clear()
    request.addfinalizer(kernels.onednn_works.cache_clear)
    assert_same_with_one_notice(name, expected, caplog, "torch")


@pytest.mark.parametrize("attribute", ["q_proj", "fc1", "layernorm", "patch_embeddings"])
def test_with_a_renamed_attribute_transformers_own_vit_gives_the_same(monkeypatch, caplog, attribute):
    expected = features("vit-base")
    if attribute == "patch_embeddings":  # The model reads this from another module, so only our use of it can fail.
        monkeypatch.setattr("aristotelian.backbones.fused.transformer._embedding", lambda module, _: module.gone)
    else:
        after(monkeypatch, ViTModel, "__init__", lambda model: rename(model, attribute, "renamed"))
    assert_same_with_one_notice("vit-base", expected, caplog, "transformers")


def test_blocks_whose_layers_are_grouped_and_named_as_in_transformers_5_17_are_still_fused():
    block = Dinov2Model(Dinov2Config(hidden_size=128, num_attention_heads=2, num_hidden_layers=1)).encoder.layer[0]
    tokens = torch.rand(1, 5, 128)
    expected, own = block(tokens), block.attention
    inner = nn.ModuleDict({"query": own.q_proj, "key": own.k_proj, "value": own.v_proj})
    block.attention = nn.ModuleDict({"attention": inner, "output": nn.ModuleDict({"dense": own.o_proj})})
    assert torch.allclose(transformer._fused(block, heads=2)(tokens), expected, atol=1e-5)


def test_a_renamed_layer_scale_is_never_left_out(monkeypatch, caplog):
    expected = features("dinov2-small")
    after(monkeypatch, Dinov2Model, "from_pretrained", lambda loaded: rename(loaded[0], "lambda1", "gamma"))
    assert_same_with_one_notice("dinov2-small", expected, caplog, "transformers")


@pytest.mark.parametrize(
    ("name", "attribute"), [("resnet18", "maxpool"), ("vgg11", "features"), ("vit-large-augreg", "scale")]
)
def test_with_a_renamed_attribute_timms_own_model_gives_the_same(monkeypatch, caplog, name, attribute):
    monkeypatch.setattr(timm.models.vgg, "ConvMlp", lambda *_, **__: nn.Identity())  # Its 120M weights go unused.
    expected = features(name)
    after(monkeypatch, timm, "create_model", lambda model: rename(model, attribute, "renamed"))
    assert_same_with_one_notice(name, expected, caplog, "timm")


@pytest.mark.parametrize(
    ("source", "error"),
    [
        ("hub", AttributeError("no attribute 'layernorm'")),
        ("hub", ValueError("12 tensors are missing")),
        ("folder", AttributeError("no attribute 'layernorm'")),
    ],
)
def test_a_failure_to_build_is_not_blamed_on_the_weights(monkeypatch, source, error):
    def fail(*_, **__):
        raise error

    weights = locate(BACKBONES["dinov2-small"]).tensors.parent if source == "folder" else source
    monkeypatch.setattr(Dinov2Model, "from_pretrained", fail)
    monkeypatch.setattr("aristotelian.backbones.fused.dinov2.load_file", fail)
    with pytest.raises(AristotelianError, match=rf"Could not build .* transformers \d.*{error}.*intact") as caught:
        load_backbone("dinov2-small", weights=weights)
    assert "Delete" not in str(caught.value)
