"""A backbone gives its library's own features or is refused, and what was stored from wrong ones is not used."""

import json
from dataclasses import replace

import numpy as np
import pytest
import timm
import torch
import transformers
from safetensors.torch import load_file, save_file

from aristotelian import AristotelianError, load_backbone
from aristotelian.backbones.backbone import embed_pixels
from aristotelian.backbones.catalog import BACKBONES, find_backbone
from aristotelian.backbones.versions import QUICK_GELU, keeps_version_1
from aristotelian.backbones.weights import locate
from aristotelian.classifier.model.backbone_config import BackboneConfig

IMAGES = np.random.default_rng(0).integers(0, 256, (2, 32, 32, 3), np.uint8)
TOWER = {"hidden_size": 16, "intermediate_size": 32, "num_hidden_layers": 2, "num_attention_heads": 1}
VISION = TOWER | {"image_size": 32, "patch_size": 16, "initializer_range": 0.3}
TINY = {"depth": 1, "embed_dim": 24, "img_size": 32}
NAME = "someone/model"


@pytest.fixture(autouse=True)
def seeded_and_frozen():
    with torch.random.fork_rng(), torch.no_grad():
        torch.manual_seed(0)
        yield


def means(folder, name=NAME):
    return load_backbone(name, image_size=32, device="cpu", precision="fp32", weights=folder).embed(IMAGES)


def edit(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def edit_tensors(folder, change):
    state = {name: tensor.clone() for name, tensor in load_file(folder / "model.safetensors").items()}
    save_file(change(state), folder / "model.safetensors", {"format": "pt"})


def spec_of(folder):
    return find_backbone(NAME).with_weights(str(folder))


def write_vit(folder, model_class=transformers.ViTModel, **settings):
    model = model_class(model_class.config_class(**VISION)).eval()
    model.save_pretrained(folder)
    (processor := transformers.ViTImageProcessor(do_resize=False, **settings)).save_pretrained(folder)
    return model, processor


def write_timm(folder, architecture, tag="", classes=0, built_as=None, **arguments):
    model = timm.create_model(built_as or architecture, num_classes=classes, **arguments).eval()
    for parameter in model.parameters():
        parameter += 0.3 * torch.randn(parameter.shape)
    save_file(model.state_dict(), folder / "model.safetensors")
    pixels = {"tag": tag, "mean": [0, 0, 0], "std": [1, 1, 1], "classifier": "head"}
    config = {"architecture": architecture, "num_classes": classes, "pretrained_cfg": pixels, "model_args": arguments}
    (folder / "config.json").write_text(json.dumps(config))
    return model


@pytest.mark.parametrize(
    ("tag", "classes", "quick"),
    [("openai", 512, True), ("metaclip_400m", 0, True), ("laion2b", 512, False), ("openai", 7, False)],
    ids=["OpenAI", "MetaCLIP", "LAION", "fine-tuned"],
)
def test_a_clip_tower_of_timm_runs_with_the_activation_that_it_was_trained_with(tmp_path, tag, classes, quick):
    trained = f"vit_base_patch32_clip{'_quickgelu' * quick}_224"
    model = write_timm(tmp_path, "vit_base_patch32_clip_224", tag, classes, trained, **TINY)
    tokens = model.forward_features(torch.tensor(IMAGES).permute(0, 3, 1, 2) / 255)
    assert means(tmp_path)["norm"] == pytest.approx(tokens[:, 1:].mean(1).numpy(), abs=1e-5)
    assert keeps_version_1(spec_of(tmp_path)) != quick


def test_the_checkpoints_that_are_embedded_again_are_those_that_timm_lists_with_quick_gelu():
    quick = {name.replace("_quickgelu", "") for name in timm.list_pretrained("*_quickgelu_*")}
    assert set(filter(QUICK_GELU.fullmatch, timm.list_pretrained())) == quick


@pytest.mark.parametrize(
    "settings",
    [{}, {"do_normalize": False}, {"do_rescale": False, "image_mean": 120, "image_std": 60}, {"rescale_factor": 0.01}],
    ids=str,
)
def test_pixels_are_scaled_as_the_image_processor_scales_them(tmp_path, settings):
    model, processor = write_vit(tmp_path, **settings)
    tokens = model(**processor(list(IMAGES), return_tensors="pt")).last_hidden_state
    assert means(tmp_path)["norm"] == pytest.approx(tokens[:, 1:].mean(1).numpy(), abs=1e-4)
    assert keeps_version_1(spec_of(tmp_path)) == (not settings)


@pytest.mark.parametrize("stale", [False, True])
def test_a_clip_that_transformers_5_saved_is_read_by_its_processor(tmp_path, stale):
    model = transformers.CLIPModel(transformers.CLIPConfig(text_config=TOWER, vision_config=VISION)).eval()
    model.save_pretrained(tmp_path)
    images = transformers.CLIPImageProcessor(do_resize=False, do_center_crop=False)
    tokenizer = transformers.CLIPTokenizer(vocab={"<|startoftext|>": 0, "<|endoftext|>": 1}, merges=[])
    transformers.CLIPProcessor(images, tokenizer).save_pretrained(tmp_path)
    assert not (tmp_path / "preprocessor_config.json").exists()
    if stale:
        transformers.CLIPImageProcessor(image_mean=[0, 0, 0]).save_pretrained(tmp_path)
    tokens = model.vision_model(**images(list(IMAGES), return_tensors="pt")).last_hidden_state
    assert means(tmp_path)["block2"] == pytest.approx(tokens[:, 1:].mean(1).numpy(), abs=1e-4)


def test_a_second_file_that_agrees_leaves_a_folders_checksum_as_it_was(tmp_path):
    _, processor = write_vit(tmp_path)
    before = locate(spec_of(tmp_path))
    (tmp_path / "processor_config.json").write_text(f'{{"image_processor": {processor.to_json_string()}}}')
    assert locate(spec_of(tmp_path)) == before


def test_a_model_runs_at_its_own_size_though_that_is_no_multiple_of_its_patches(tmp_path):
    model = transformers.SiglipModel(
        transformers.SiglipConfig(text_config=TOWER, vision_config=VISION | {"patch_size": 14})
    )
    model.eval().save_pretrained(tmp_path)
    (processor := transformers.SiglipImageProcessor(do_resize=False)).save_pretrained(tmp_path)
    tokens = model.vision_model(**processor(list(IMAGES), return_tensors="pt")).last_hidden_state
    assert means(tmp_path)["norm"] == pytest.approx(tokens.mean(1).numpy(), abs=1e-4)
    with pytest.raises(AristotelianError, match="not a multiple of its patch size, 14"):
        load_backbone(NAME, image_size=33, weights=tmp_path)


@pytest.mark.parametrize("name", [NAME, "vit-base"])
@pytest.mark.parametrize(
    ("file", "setting", "reason"),
    [
        ("config.json", {"auto_map": {"AutoModel": "own.Model"}}, "needs code of its own"),
        ("preprocessor_config.json", {"do_flip_channel_order": True}, "sets do_flip_channel_order"),
        ("config.json", {"num_hidden_layers": 1}, "16 of its tensors have no place"),
    ],
)
def test_a_config_that_the_stock_model_would_not_follow_is_refused(tmp_path, name, file, setting, reason):
    write_vit(tmp_path)
    edit(tmp_path / file, **setting)
    with pytest.raises(AristotelianError, match=reason):
        means(tmp_path, name)


@pytest.mark.parametrize(
    ("model_class", "prefix"),
    [("ViTModel", ""), ("ViTForMaskedImageModeling", "vit."), ("CLIPVisionModelWithProjection", "vision_model.")],
)
def test_a_head_may_go_unused_but_no_other_tensor(tmp_path, model_class, prefix):
    write_vit(tmp_path, getattr(transformers, model_class))
    assert "block2" in means(tmp_path)
    edit_tensors(tmp_path, lambda state: state | {f"{prefix}register_tokens": torch.ones(1, 4, 16)})
    with pytest.raises(AristotelianError, match=r"no place.*such as register_tokens"):
        means(tmp_path)


def test_a_tensor_that_timm_would_drop_with_a_warning_is_refused(tmp_path):
    write_timm(tmp_path, "vit_base_patch16_siglip_gap_224", **TINY)
    edit_tensors(tmp_path, lambda state: state | {"attn_pool.latent": torch.ones(1, 1, 24)})
    assert "norm" in means(tmp_path)
    edit_tensors(tmp_path, lambda state: state | {"reg_token": torch.ones(1, 4, 24)})
    with pytest.raises(AristotelianError, match=r"no place.*such as reg_token"):
        means(tmp_path)


def test_a_model_with_tokens_after_its_patches_is_refused(tmp_path):
    write_vit(tmp_path)
    config = transformers.YolosConfig(**VISION | {"image_size": [32, 32]}, num_detection_tokens=3)
    model = transformers.YolosModel(config)
    model.save_pretrained(tmp_path)
    with pytest.raises(AristotelianError, match="tokens after its patches"):
        means(tmp_path)


@pytest.mark.parametrize(
    ("config", "reason"),
    [
        ({"architecture": "resnetblur18"}, "is that of a resnetblur18"),
        ({"model_args": {"act_layer": "silu"}}, "act_layer"),
    ],
)
def test_a_built_in_backbone_refuses_the_weights_of_a_variant_with_the_same_tensors(tmp_path, config, reason):
    (tmp_path / "config.json").write_text(json.dumps({"architecture": "resnet18"} | config))
    with pytest.raises(AristotelianError, match=f"{reason}. Name the backbone timm/resnet"):
        means(tmp_path, "resnet18")


def test_features_from_the_hub_are_kept_only_where_they_are_known_to_be_right():
    kept = [*BACKBONES, "timm/vit_base_patch16_clip_224.openai_ft_in1k", "google/siglip-base-patch16-224"]
    assert all(keeps_version_1(find_backbone(name)) for name in kept)
    assert not any(keeps_version_1(find_backbone(name)) for name in ("timm/vit_base_patch16_clip_224.openai", NAME))


def last_means(config):
    return embed_pixels(config.load("cpu"), IMAGES, [("norm", "mean")])["norm", "mean"]


@pytest.mark.parametrize("fault", ["normalisation", "activation", "own code"])
def test_an_earlier_classifier_gets_the_features_that_it_was_fitted_on(tmp_path, fault):
    if fault == "activation":
        write_timm(tmp_path, "vit_base_patch16_clip_224", "laion2b", **TINY)
    else:
        write_vit(tmp_path)
    config = BackboneConfig.of(NAME, tmp_path, 32, "crop")
    then, settings = last_means(config), tmp_path / "config.json"
    if fault == "own code":
        edit(settings, auto_map={"AutoModel": "own.Model"})
    else:
        settings.write_text(settings.read_text().replace("laion2b", "openai"))
        if fault == "normalisation":
            edit(tmp_path / "preprocessor_config.json", do_normalize=False)
        assert last_means(config) != pytest.approx(then, abs=1e-4)
    assert last_means(replace(config, version=1)) == pytest.approx(then, abs=1e-6)
