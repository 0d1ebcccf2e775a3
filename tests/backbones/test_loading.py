import os
import pickle
import shutil

import numpy as np
import pytest
import torch
from PIL import Image
from safetensors.torch import load_file, save_file
from sklearn.datasets import load_sample_image
from transformers import Dinov2WithRegistersConfig, Dinov2WithRegistersModel

from aristotelian import AristotelianError, load_backbone
from aristotelian.backbones.batches import dihedral, square_batch
from aristotelian.backbones.catalog import BACKBONES
from aristotelian.backbones.devices.hardware import choose_precision, compiling_pays
from aristotelian.backbones.preprocessing import square
from aristotelian.backbones.weights import locate

IMAGES = np.random.default_rng(0).integers(0, 256, (2, 56, 56, 3), np.uint8)


@pytest.fixture(params=["resnet18", "dinov2-small"])
def copied(request, tmp_path):
    """A backbone's name, and its tensors in a folder of our own."""
    shutil.copytree(locate(BACKBONES[request.param]).tensors.parent, tmp_path / "weights")
    tensors = tmp_path / "weights/model.safetensors"
    tensors.chmod(0o644)
    return request.param, tensors


def embed(name, tensors=None):
    weights = tensors.parent if tensors else "hub"
    return load_backbone(name, image_size=56, precision="fp32", weights=weights).embed(IMAGES)["block8"]


def test_a_folder_in_either_format_gives_the_hubs_features(copied):
    name, tensors = copied
    assert (embed(name, tensors) == embed(name)).all()
    torch.save(load_file(tensors), tensors.with_name("pytorch_model.bin"))
    tensors.unlink()
    assert (embed(name, tensors) == embed(name)).all()


def test_truncated_weights_are_refused(copied):
    name, tensors = copied
    os.truncate(tensors, 100_000)
    with pytest.raises(AristotelianError, match=f"{name} in {tensors.parent} will not load.*Replace them"):
        embed(name, tensors)


def test_a_missing_tensor_is_never_filled_at_random(copied):
    name, tensors = copied
    state = load_file(tensors)
    del state[max(key for key in state if key.endswith(".weight"))]
    save_file(state, tensors.with_name("new"))
    tensors.with_name("new").replace(tensors)
    with pytest.raises(AristotelianError, match="will not load"):
        embed(name, tensors)


def test_pickled_weights_cannot_run_code(copied, tmp_path):
    class Intruder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    name, tensors = copied
    tensors.unlink()
    tensors.with_name("pytorch_model.bin").write_bytes(pickle.dumps(Intruder(), 2))
    with pytest.raises(AristotelianError, match="will not load"):
        embed(name, tensors)
    assert not (tmp_path / "ran").exists()


def test_nan_weights_are_refused(copied):
    name, tensors = copied
    state = {key: value.clone() for key, value in load_file(tensors).items()}
    next(value for value in state.values() if value.ndim == 4).fill_(np.nan)
    save_file(state, tensors)
    with pytest.raises(AristotelianError, match=f"{name} .*some are NaN.* Replace them"):
        embed(name, tensors)


def test_a_near_relatives_weights_are_refused(tmp_path):
    config = Dinov2WithRegistersConfig(hidden_size=384, num_attention_heads=6, patch_size=14)
    Dinov2WithRegistersModel(config).save_pretrained(tmp_path)
    (tmp_path / "preprocessor_config.json").write_text('{"image_mean": [0, 0, 0], "image_std": [1, 1, 1]}')
    with pytest.raises(AristotelianError, match="dinov2_with_registers model"):
        load_backbone("dinov2-small", weights=tmp_path)


def test_a_folder_without_weights_names_the_files(tmp_path):
    with pytest.raises(AristotelianError, match=r"no config\.json and no model\.safetensors"):
        load_backbone("resnet18", weights=tmp_path)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("dinov2_small", {}, "Did you mean 'dinov2-small'"),
        ("dinov2-small", {"image_size": 100}, "patch size, 14. Use 98 or 112"),
        ("resnet18", {"image_size": 8}, "Use 32 or more"),
        ("resnet18", {"device": "cuda:99"}, "no device 'cuda:99'"),
        ("resnet18", {"precision": "int8"}, "int8 is for transformers"),
        ("dinov2-small", {"precision": "int8", "device": "cuda"}, "CPU alone"),
        ("resnet18", {"precision": "fp16"}, "Unknown precision 'fp16'"),
    ],
)
def test_a_bad_argument_is_named(name, options, message):
    with pytest.raises(AristotelianError, match=message):
        load_backbone(name, **options)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((IMAGES, ["block9"]), "Unknown resnet18 layer 'block9'"),
        ((IMAGES, None, "cls"), "no CLS token"),
        ((IMAGES / 255,), "float64 array"),
        ((IMAGES[0],), r"shape \(56, 3\)"),
        ((["cat.jpg"],), "type str"),
        (([],), "no images"),
        ((Image.new("L", (9, 9)),), "single image"),
        (([Image.new("I;16", (9, 9))],), "more than 8 bits"),
    ],
)
def test_a_bad_request_to_embed_is_named(arguments, message):
    with pytest.raises(AristotelianError, match=message):
        load_backbone("resnet18", image_size=32, weights="random").embed(*arguments)


@pytest.mark.parametrize(
    ("device", "hardware", "expected"),
    [
        ("cpu", {"avx2": True, "avx512_bf16": False}, "fp32"),
        ("cpu", {"avx512_bf16": True}, "bf16"),
        ("cpu", {"amx_bf16": True}, "bf16"),
        ("cuda", (7, 5), "fp32"),
        ("cuda", (8, 0), "bf16"),
        ("mps", None, "fp32"),
    ],
)
def test_bf16_is_chosen_only_where_it_is_native(monkeypatch, device, hardware, expected):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: hardware)
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda _: hardware)
    assert choose_precision("auto", torch.device(device)) == expected
    assert choose_precision("fp32", torch.device(device)) == "fp32"


def test_the_views_are_the_eight_elements_of_d4_and_start_with_the_image():
    views = dihedral(torch.tensor([[[1, 2], [4, 3]]] * 8), np.arange(8)).flatten(1).tolist()
    assert views[0] == [1, 2, 4, 3]
    assert len({tuple(view) for view in views}) == 8
    assert all(abs(view[0] - view[3]) == abs(view[1] - view[2]) == 2 for view in views)


def test_a_tall_grey_image_becomes_its_rgb_centre():
    tall = np.repeat([0, 200, 0], 8).astype(np.uint8)[:, None].repeat(8, 1)
    assert square(Image.fromarray(tall), 8).tolist() == np.full((8, 8, 3), 200).tolist()


@pytest.mark.parametrize("shape", [(28, 28), (84, 84), (224, 224), (300, 427), (427, 224)])
def test_resizing_on_the_device_agrees_with_pillow(shape):
    photo = load_sample_image("china.jpg")[: shape[0], : shape[1]].copy()
    gaps = np.abs(square_batch(torch.from_numpy(photo)[None], 224)[0].numpy().astype(int) - square(photo, 224))
    assert gaps.max() <= 1
    assert gaps.mean() < 0.002


@pytest.mark.parametrize(
    "error",
    [
        torch.OutOfMemoryError(),
        RuntimeError("MPS backend out of memory (MPS allocated: 9.02 GiB)"),
        RuntimeError("cuDNN error: CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED"),
    ],
    ids=["cuda", "mps", "cudnn"],
)
def test_running_out_of_memory_halves_the_batch_and_goes_on(error):
    backbone, batches = load_backbone("resnet18", image_size=32, precision="fp32", weights="random"), []
    images, room = np.random.default_rng(0).integers(0, 256, (11, 32, 32, 3), np.uint8), [3]
    expected = backbone.embed(images)["block8"]

    def crowded(_, arguments):
        batches.append(len(arguments[0]))
        if batches[-1] > room[0]:
            raise error

    backbone._batch_size = 8
    backbone._network.register_forward_pre_hook(crowded)
    assert backbone.embed(images)["block8"] == pytest.approx(expected, abs=1e-4)
    assert batches == [8, 4, 2, 2, 2, 2, 2, 1]
    room[0] = 0
    with pytest.raises(AristotelianError, match="even one image at a time"):
        backbone.embed(images)


@pytest.mark.parametrize(
    ("device", "flops", "compiler", "pays"),
    [("cuda", 1e17, True, True), ("cuda", 1e15, True, False), ("cuda", 1e17, False, False), ("cpu", 1e17, True, False)],
)
def test_only_a_long_run_on_a_gpu_is_compiled_and_only_with_a_compiler(monkeypatch, device, flops, compiler, pays):
    monkeypatch.setattr(shutil, "which", lambda name: name if compiler else None)
    monkeypatch.setattr("aristotelian.backbones.devices.hardware.find_spec", str)
    assert compiling_pays(torch.device(device), flops) == pays
