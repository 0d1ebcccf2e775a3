"""The benchmarks that run a backbone. Images are crops of a real photograph at miniImageNet's size."""

from collections.abc import Callable
from functools import partial

import torch
from benchmark import Benchmark
from extracting import GPU_IMAGES, agree, in_memory, store_of_crops, to_parquet, usual_loop
from PIL import Image
from sklearn.datasets import load_sample_image
from torch.utils.data import DataLoader

from aristotelian import load_backbone
from aristotelian.backbones.catalog import BACKBONES
from aristotelian.backbones.cost import cost_of
from aristotelian.backbones.devices.hardware import compiling_pays
from aristotelian.datasets.store import ImageStore

IMAGES = {"resnet50": 48, "dinov2-small": 32, "dinov2-large": 8}
MATRIX = 4096


def image_store(count: int) -> ImageStore:
    return store_of_crops(load_sample_image("china.jpg"), count)


def library(name: str, device: str = "cpu") -> tuple[Callable, Callable]:
    """The library's own processor, told to keep the whole image as we do, and its model with each layer pooled."""
    spec = BACKBONES[name]
    if spec.from_timm:
        import timm

        model, maps = timm.create_model(f"hf-hub:{spec.checkpoint}", pretrained=True).eval().to(device), []
        for module in (model.maxpool, *model.layer1, *model.layer2, *model.layer3, *model.layer4):
            module.register_forward_hook(lambda _, __, output: maps.append(output.mean((2, 3))))
        transform = timm.data.create_transform(**timm.data.resolve_model_data_config(model) | {"crop_pct": 1})

        def layers(pixels: torch.Tensor) -> list[torch.Tensor]:
            maps.clear()
            model.forward_features(pixels)
            return list(maps)

        return lambda images: torch.stack([transform(Image.fromarray(image)) for image in images]), layers
    from transformers import AutoImageProcessor, AutoModel

    model = AutoModel.from_pretrained(spec.checkpoint, revision=spec.revision).to(device)
    processor = AutoImageProcessor.from_pretrained(spec.checkpoint, revision=spec.revision, size={"shortest_edge": 224})

    def states(pixels: torch.Tensor) -> list[torch.Tensor]:
        output = model(pixels, output_hidden_states=True)
        return [tokens[:, 1:].mean(1) for tokens in (*output.hidden_states[1:], output.last_hidden_state)]

    return lambda images: processor(images, return_tensors="pt")["pixel_values"], states


def extract(name: str, precision: str = "fp32") -> Benchmark:
    """In bf16 the peer's loop runs under autocast. It rounds in its own way, so ours is checked against its fp32."""
    backbone, images = load_backbone(name, device="cpu", precision=precision), image_store(IMAGES[name])
    processor, model = library(name)
    peer = partial(usual_loop, DataLoader(in_memory(images), 32, collate_fn=processor), model)
    exact = None if precision == "fp32" else peer("fp32")
    return Benchmark(
        partial(to_parquet, backbone, images),
        partial(peer, precision),
        lambda ours, theirs: agree(ours(), exact or theirs, precision),
        precisions=(precision, precision),
    )


def extract_bf16(name: str) -> Benchmark:
    return extract(name, "bf16")


def extract_peak(name: str, precision: str = "auto") -> Benchmark:
    """The peer's time is what the same FLOP would take at the speed of its product."""
    backbone, images = load_backbone(name, device="cpu", precision=precision), image_store(IMAGES[name])
    matrix = torch.rand(MATRIX, MATRIX).to(torch.bfloat16 if backbone.precision == "bf16" else torch.float32)
    share = 2 * MATRIX**3 / (IMAGES[name] * cost_of(BACKBONES[name], 224).flops)

    def check(ours: Callable, product: torch.Tensor) -> None:
        assert all(len(array) == IMAGES[name] and array.std() > 0 for array in ours().values())
        assert torch.isclose(product[0, 0].float(), matrix[0].float() @ matrix[:, 0].float(), rtol=0.01)

    ours, precisions = partial(to_parquet, backbone, images), (backbone.precision, backbone.precision)
    return Benchmark(ours, lambda: matrix @ matrix, check, peer_share=share, precisions=precisions)


def extract_peak_fp32(name: str) -> Benchmark:
    return extract_peak(name, "fp32")


def extract_int8(name: str) -> Benchmark:
    images = image_store(IMAGES[name])
    sides = [
        partial(to_parquet, load_backbone(name, device="cpu", precision=each), images) for each in ("int8", "fp32")
    ]
    return Benchmark(*sides, lambda ours, theirs: agree(ours(), theirs(), "int8"), precisions=("int8", "fp32"))


def early_exit(name: str) -> Benchmark:
    backbone, images = load_backbone(name, device="cpu"), in_memory(image_store(IMAGES[name]))
    middle = f"block{BACKBONES[name].depth // 2}"
    embed = partial(backbone.embed, images)
    return Benchmark(
        partial(embed, [middle]),
        embed,
        lambda ours, theirs: agree(ours, [theirs[middle]], "fp32"),
        precisions=(backbone.precision, backbone.precision),
    )


def extract_gpu(name: str) -> Benchmark:
    backbone, images = load_backbone(name, device="cuda"), image_store(GPU_IMAGES)
    processor, model = library(name, "cuda")
    if compiling_pays(backbone.device, GPU_IMAGES * cost_of(BACKBONES[name], 224).flops):
        backbone._network.compile_blocks()
    loader = DataLoader(in_memory(images), 256, num_workers=8, collate_fn=processor, pin_memory=True)
    ours, peer = partial(to_parquet, backbone, images, 4), partial(usual_loop, loader, model, "bf16", "cuda")
    return Benchmark(
        ours,
        peer,
        lambda ours, theirs: agree(ours(), theirs, "bf16"),
        rounds=1,
        warm=False,
        precisions=(backbone.precision, "bf16"),
    )
