"""What the extraction benchmarks and the GPU check share. It needs none of the workflow's libraries."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from torch.utils.data import DataLoader

from aristotelian.backbones.backbone import Backbone
from aristotelian.datasets.store import ImageStore, Sample, write_store
from aristotelian.features.extract import write_shards
from aristotelian.features.shards import read_shard, shards_of
from aristotelian.protocols.sampling.plan import Plan

GPU_IMAGES, SIDE = 50_000, 84
# The least cosine between the two sides' features of any image at any layer.
AGREEMENT = {"fp32": 0.9999, "bf16": 0.99, "int8": 0.99}


def store_of_crops(photo: np.ndarray, count: int) -> ImageStore:
    corners = np.random.default_rng(0).integers(0, 340, (count, 2))
    write_store(Path("index.parquet"), (Sample("test", "", photo[y : y + SIDE, x : x + SIDE]) for y, x in corners), {})
    return ImageStore(Path("index.parquet"))


def to_parquet(backbone: Backbone, images: ImageStore, helpers: int = 0) -> Callable[[], dict]:
    """Its result reads the first shard back, which is not timed."""
    rows = np.arange(len(images.labels))
    paths = {Path(f"{backbone.precision}-{name}"): each for name, each in shards_of(len(rows), 1, 1).items()}
    write_shards(paths, backbone, images, Plan(rows, 0 * rows, *[rows] * 5), {}, {}, "", helpers)
    return lambda: read_shard(next(iter(paths)), 0, [f"{layer}.mean" for layer in backbone.layers])[0]


def agree(ours: dict, theirs: dict | list, precision: str) -> None:
    for mine, other in zip(ours.values(), theirs.values() if isinstance(theirs, dict) else theirs, strict=True):
        cosines = torch.cosine_similarity(torch.tensor(mine), torch.as_tensor(np.array(other[: len(mine)])))
        assert cosines.min() >= AGREEMENT[precision], cosines.min()


@torch.inference_mode()
def usual_loop(loader: DataLoader, model: Callable, precision: str, device: str = "cpu") -> list[torch.Tensor]:
    with torch.autocast(device, torch.bfloat16, precision == "bf16"):
        batches = [[each.float().cpu() for each in model(pixels.to(device, non_blocking=True))] for pixels in loader]
    return [torch.cat(layer) for layer in zip(*batches, strict=True)]


def pixel_values(processor: Callable, images: list[np.ndarray]) -> torch.Tensor:
    return processor(images, return_tensors="pt")["pixel_values"]


def in_memory(images: ImageStore) -> list[np.ndarray]:
    return [pixels.copy() for pixels in images.read(range(len(images.labels)))]
