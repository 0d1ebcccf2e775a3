"""Small pools of real labelled images, embedded once and kept under `data/benchmarks`."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from measuring import ROOT

from aristotelian import load_backbone
from aristotelian.backbones.backbone import Backbone, Column, embed_pixels
from aristotelian.backbones.preprocessing import square
from aristotelian.backbones.versions import INT8_VERSION
from aristotelian.datasets.build import build_store
from aristotelian.datasets.catalog import DATASETS
from aristotelian.datasets.download.fetch import download
from aristotelian.datasets.store import ImageStore
from aristotelian.storage import Format, content_digest

KEPT = Path("data/benchmarks")
FORMAT = Format("benchmark-pool", 1)


class Pool(NamedTuple):
    features: dict[Column, np.ndarray]
    labels: np.ndarray


@cache
def backbone(name: str, precision: str, size: int = 224) -> Backbone:
    return load_backbone(name, image_size=size, precision=precision)  # type: ignore[arg-type]


@cache
def store(name: str, resolution: int | None = None) -> ImageStore:
    """By default at its smallest resolution."""
    dataset = DATASETS[name]
    resolution = resolution or min(dataset.files)
    index = KEPT / f"{name}_{resolution}" / "index.parquet"
    raw = {Path("data/raw", file): file for file in dataset.files[resolution]}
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


def from_store(name: str, rows: np.ndarray, precision: str = "fp32", network: str = "dinov2-small") -> Pool:
    return embedded(store(name).read(rows), store(name).labels[rows], precision, network)


def embedded(
    images: Iterable,
    labels: Iterable[str],
    precision: str = "fp32",
    name: str = "dinov2-small",
    view: int = 0,
    size: int = 224,
) -> Pool:
    """Every layer and pooling of the backbone `name`, for one dihedral view of each image."""
    pixels = np.stack([square(image, size) for image in images])
    rounding = f"int8 {INT8_VERSION}" if precision == "int8" else precision
    key = content_digest({"precision": rounding, "backbone": name, "view": view}, {"pixels": pixels})
    path = KEPT / f"{key[:16]}.safetensors"
    if not path.exists():
        network = backbone(name, precision, size)
        columns = [(layer, pooling) for layer in network.layers for pooling in ("sd", *network._spec.poolings)]
        columns += [(network.layers[-1], "projected")] * network.has_text_tower
        features = embed_pixels(network, pixels, columns, np.full(len(pixels), view))
        FORMAT.save_arrays(path, {".".join(column): array for column, array in features.items()}, {"columns": columns})
    arrays, details = FORMAT.load_arrays(path)
    return Pool({tuple(column): arrays[".".join(column)] for column in details["columns"]}, np.array(list(labels), str))
