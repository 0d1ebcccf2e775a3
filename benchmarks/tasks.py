"""The tasks that the default method was developed on, and the separate ones that it is tested on.

A task is `shifted` if its images are unlike everyday photos, and `natural` otherwise.
docs/reference/benchmarks.md says where each folder comes from.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from pools import first_of_each, store

from aristotelian.images.decoding.photos import read_photo

# For each class: the images that examples are drawn from, and the images that are scored.
SIZES = {"development": (28, 24), "test": (36, 50)}


class Images(NamedTuple):
    """`read` gives the pixels of some rows. `scored` marks the official split that is scored, where there is one."""

    labels: np.ndarray
    read: Callable[[Sequence[int]], Iterator[np.ndarray]]
    scored: np.ndarray | None = None


class Task(NamedTuple):
    name: str
    kind: str
    images: Images
    examples: np.ndarray
    scored: np.ndarray


def tasks(split: str, folders: Path, only: Sequence[str] = ()) -> Iterator[Task]:
    """With `only`, the other tasks' images need not be there."""
    examples, scored = SIZES[split]
    for kind, loaders in _SPLITS[split](folders).items():
        for name, load in loaders.items():
            if only and name not in only:
                continue
            images = load()
            order = np.random.RandomState(0).permutation(len(images.labels))
            candidates = order if images.scored is None else order[~images.scored[order]]
            drawn = first_of_each(images.labels, candidates, examples)
            others = order[~np.isin(order, drawn)] if images.scored is None else order[images.scored[order]]
            # A task of few classes scores more of each.
            count = max(scored, 5 * scored // len(set(images.labels)))
            yield Task(name, kind, images, drawn, first_of_each(images.labels, others, count))


def loaders(split: str, folders: Path) -> dict[str, Callable[[], Images]]:
    """Give, by each task's name, the function that lists all its images."""
    return {name: load for each in _SPLITS[split](folders).values() for name, load in each.items()}


def _development(folders: Path) -> dict[str, dict[str, Callable[[], Images]]]:
    """No CIFAR or miniImageNet class here is in a few-shot test split."""
    return {
        "shifted": {
            "NEU steel": lambda: _files(sorted(folders.glob("neu/*.jpg")), lambda path: path.stem.rpartition("_")[0]),
            "magnetic tiles": lambda: _files(
                [path for path in sorted(folders.glob("magnetic_tile/*/Imgs/*.jpg")) if "MT_Fray" not in path.parts],
                lambda path: path.parts[-3],
            ),
            "solar cells": partial(_solar_cells, folders / "elpv"),
            "brain MRI": partial(_classes, folders / "brain_mri"),
            "RSSCN7 aerial": partial(_classes, folders / "rsscn7"),
            "hand signs": partial(_classes, folders / "sign_digits", slice(2, 8)),
            "handwritten digits": partial(_stored, "digits", classes="1 3 5 8 9"),
            "BloodMNIST, validation": partial(_stored, "bloodmnist", 224, "validation"),
            "PneumoniaMNIST, validation": partial(_stored, "pneumoniamnist", 28, "validation"),
        },
        "natural": {
            "CIFAR fish": partial(_stored, "cifar_fs", classes="aquarium_fish flatfish ray shark trout"),
            "CIFAR containers": partial(_stored, "cifar_fs", classes="bottle bowl can cup plate"),
            "CIFAR reptiles": partial(_stored, "cifar_fs", classes="crocodile dinosaur lizard snake turtle"),
            "TrashNet": partial(_classes, folders / "trashnet"),
            "miniImageNet, validation": partial(_classes, folders / "mini/val", slice(None, None, 2)),
        },
    }


def _test(folders: Path) -> dict[str, dict[str, Callable[[], Images]]]:
    return {
        "shifted": {
            "BloodMNIST": partial(_official, "bloodmnist", 224),
            "EuroSAT": partial(_classes, folders / "eurosat"),
            "HAM10000": partial(_lesions, folders / "ham"),
            "BreastMNIST": partial(_official, "breastmnist", 224),
            "PneumoniaMNIST": partial(_official, "pneumoniamnist", 28),
            "RetinaMNIST": partial(_official, "retinamnist", 28),
        },
        "natural": {
            "CIFAR aquatic mammals": partial(_stored, "cifar_fs", classes="beaver dolphin otter seal whale"),
            "CIFAR insects": partial(_stored, "cifar_fs", classes="bee beetle butterfly caterpillar cockroach"),
            "CIFAR people": partial(_stored, "cifar_fs", classes="baby boy girl man woman"),
            "miniImageNet": partial(_classes, folders / "mini/test", slice(None, None, 3)),
            "Flowers-102": partial(_classes, folders / "flowers/train", slice(None, None, 8)),
        },
    }


_SPLITS = {"development": _development, "test": _test}


def _files(paths: Sequence[Path], label: Callable[[Path], str]) -> Images:
    return Images(np.array([label(path) for path in paths]), lambda rows: (read_photo(paths[row]) for row in rows))


def _classes(folder: Path, which: slice = slice(None)) -> Images:
    """Take `which` of the class folders that have 60 images or more, in order of their names."""
    classes = [sorted(each.iterdir()) for each in sorted(folder.iterdir()) if each.is_dir()]
    paths = [path for files in [files for files in classes if len(files) >= 60][which] for path in files]
    return _files(paths, lambda path: path.parent.name)


def _solar_cells(folder: Path) -> Images:
    """The cells that are surely sound or surely defective, of both kinds of silicon."""
    table = pd.read_csv(folder / "labels.csv", sep=r"\s+", names=["path", "defect", "silicon"]).query(
        "defect in [0, 1]"
    )
    labels = {folder / row.path: f"{row.silicon} {row.defect}" for row in table.itertuples()}
    return _files(list(labels), labels.__getitem__)


def _lesions(folder: Path) -> Images:
    table = pd.read_csv(folder / "HAM10000_metadata.csv").sort_values("image_id").drop_duplicates("lesion_id")
    labels = {folder / f"images/{row.image_id}.jpg": row.dx for row in table.itertuples()}
    return _files(list(labels), labels.__getitem__)


def _stored(name: str, resolution: int | None = None, split: str | None = None, classes: str = "") -> Images:
    images = store(name, resolution)
    wanted = np.isin(images.labels, classes.split()) if classes else images.splits == split
    return _rows(images, np.flatnonzero(wanted))


def _official(name: str, resolution: int) -> Images:
    """Examples are training images that no other split repeats. Test images are scored."""
    images = store(name, resolution)
    fresh = ~np.isin(images.digests, images.digests[images.splits != "train"])
    rows = np.flatnonzero(fresh | (images.splits == "test"))
    return _rows(images, rows)._replace(scored=images.splits[rows] == "test")


def _rows(images, rows: np.ndarray) -> Images:
    return Images(images.labels[rows], lambda chosen: images.read(rows[chosen]))
