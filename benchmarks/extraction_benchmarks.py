"""The benchmarks that run a backbone. Images are crops of a real photograph at miniImageNet's size."""

from functools import partial

from benchmark import Benchmark
from extracting import GPU_IMAGES, agree, in_memory, pixel_values, store_of_crops, to_parquet, usual_loop
from peers import LibraryModel
from sklearn.datasets import load_sample_image
from torch.utils.data import DataLoader
from transformers import AutoImageProcessor

from aristotelian import load_backbone
from aristotelian.backbones.catalog import BACKBONES
from aristotelian.backbones.cost import cost_of
from aristotelian.backbones.devices.hardware import compiling_pays
from aristotelian.datasets.store import ImageStore

IMAGES = 32


def image_store(count: int) -> ImageStore:
    return store_of_crops(load_sample_image("china.jpg"), count)


def early_exit(name: str) -> Benchmark:
    backbone, images = load_backbone(name, device="cpu"), in_memory(image_store(IMAGES))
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
    spec, model = BACKBONES[name], LibraryModel(name).to("cuda")
    processor = AutoImageProcessor.from_pretrained(spec.checkpoint, revision=spec.revision, size={"shortest_edge": 224})
    if compiling_pays(backbone.device, GPU_IMAGES * cost_of(spec, 224).flops):
        backbone._network.compile_blocks()
    loader = DataLoader(
        in_memory(images), 256, num_workers=8, collate_fn=partial(pixel_values, processor), pin_memory=True
    )
    ours, peer = partial(to_parquet, backbone, images, 4), partial(usual_loop, loader, model, "bf16", "cuda")
    return Benchmark(
        ours,
        peer,
        lambda ours, theirs: agree(ours(), theirs, "bf16"),
        rounds=1,
        warm=False,
        precisions=(backbone.precision, "bf16"),
    )
