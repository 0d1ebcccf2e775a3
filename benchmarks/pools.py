"""Small pools of real labelled images, embedded once and kept under `data/benchmarks`."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from measuring import ROOT

from aristotelian import load_backbone
from aristotelian.backbones.backbone import Backbone, Column, embed_pixels
from aristotelian.backbones.images import square
from aristotelian.datasets.build import build_store
from aristotelian.datasets.catalog import DATASETS
from aristotelian.datasets.download import download
from aristotelian.datasets.store import ImageStore
from aristotelian.storage import Format, content_digest

KEPT = Path("data/benchmarks")
FORMAT = Format("benchmark-pool", 1)


class Pool(NamedTuple):
    features: dict[Column, np.ndarray]
    labels: np.ndarray


@cache
def backbone(precision: str) -> Backbone:
    return load_backbone("dinov2-small", precision=precision)  # type: ignore[arg-type]


@cache
def store(name: str) -> ImageStore:
    """At its smallest resolution."""
    dataset, index = DATASETS[name], KEPT / name / "index.parquet"
    raw = {Path("data/raw", file): file for file in dataset.files[min(dataset.files)]}
    if not index.exists():
        for path, file in raw.items():
            if not path.exists():
                download(path, name=file)
        splits = ROOT / "data/splits" / dataset.class_splits if dataset.class_splits else None
        build_store(index, list(raw), splits, dataset=name, reader=dataset.reader)
    return ImageStore(index)


def first_of_each(labels: np.ndarray, rows: np.ndarray, count: int) -> np.ndarray:
    """A store orders each class by a digest of the pixels, so its first rows are a fair sample."""
    return np.concatenate([rows[labels[rows] == label][:count] for label in np.unique(labels[rows])])


def from_store(name: str, rows: np.ndarray, precision: str = "fp32") -> Pool:
    return embedded(store(name).read(rows), store(name).labels[rows], precision)


def embedded(images: Iterable, labels: Iterable[str], precision: str = "fp32") -> Pool:
    pixels = np.stack([square(image, 224) for image in images])
    path = KEPT / f"{content_digest({'precision': precision}, {'pixels': pixels})[:16]}.safetensors"
    if not path.exists():
        columns = [(layer, pooling) for layer in backbone(precision).layers for pooling in ("mean", "cls")]
        features = embed_pixels(backbone(precision), pixels, columns)
        FORMAT.save_arrays(path, {".".join(column): array for column, array in features.items()}, {"columns": columns})
    arrays, details = FORMAT.load_arrays(path)
    return Pool({tuple(column): arrays[".".join(column)] for column in details["columns"]}, np.array(list(labels), str))
