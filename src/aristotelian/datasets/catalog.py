"""The datasets, and what is known of each before it is downloaded."""

import csv
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from aristotelian.datasets.download.sources import files_of, medmnist_file


class Splits(NamedTuple):
    train: int
    validation: int
    test: int


@dataclass(frozen=True)
class Dataset:
    """A built-in dataset.

    `reader` is the `module:function` that yields the images; see `aristotelian.datasets.build`.
    `files` maps each available resolution to its downloads; the first is the default. It is empty, as is `reader`,
    for a dataset that is only read from the user's folder.
    `images` and `classes` are the numbers of each in every split.
    `smallest_class` is set only for a few-shot dataset. It is the size of the smallest class, or where the splits share
    their classes, that of its test share.
    `class_splits` names the file under `data/splits` that assigns its classes to splits.
    `pickled` says that each split is one pickled array, which must be loaded whole.
    `own_ways` maps each layout in which a user may supply the images to the downloads that it still needs.
    """

    title: str
    source: str
    reader: str
    files: Mapping[int, tuple[str, ...]]
    images: Splits
    classes: Splits
    channels: int = 3
    smallest_class: int = 0
    class_splits: str | None = None
    pickled: bool = False
    own_ways: Mapping[str, tuple[str, ...]] = field(default_factory=dict)

    @property
    def few_shot(self) -> bool:
        return bool(self.smallest_class)


def read_class_splits(path: Path) -> list[dict[str, str]]:
    return list(csv.DictReader(path.read_text(encoding="utf-8-sig").splitlines()))


def _medmnist(title: str, images: Splits, classes: int, channels: int) -> Dataset:
    files = {size: (medmnist_file(title.lower(), size),) for size in (224, 128, 64, 28)}
    reader = "aristotelian.datasets.readers.medmnist:read"
    return Dataset(title, "medmnist", reader, files, images, Splits(classes, classes, classes), channels)


def _cifar(title: str, class_splits: str, classes: Splits) -> Dataset:
    reader, images = "aristotelian.datasets.readers.cifar100:read", Splits(*(600 * count for count in classes))
    files = {32: files_of("cifar100")}
    return Dataset(title, "cifar100", reader, files, images, classes, smallest_class=600, class_splits=class_splits)


# ChestMNIST is left out, as in the paper: it is multi-label.
MEDMNIST = {
    dataset.title.lower(): dataset
    for dataset in (
        _medmnist("PathMNIST", Splits(89996, 10004, 7180), classes=9, channels=3),
        _medmnist("DermaMNIST", Splits(7007, 1003, 2005), classes=7, channels=3),
        _medmnist("OCTMNIST", Splits(97477, 10832, 1000), classes=4, channels=1),
        _medmnist("PneumoniaMNIST", Splits(4708, 524, 624), classes=2, channels=1),
        _medmnist("RetinaMNIST", Splits(1080, 120, 400), classes=5, channels=3),
        _medmnist("BreastMNIST", Splits(546, 78, 156), classes=2, channels=1),
        _medmnist("BloodMNIST", Splits(11959, 1712, 3421), classes=8, channels=3),
        _medmnist("TissueMNIST", Splits(165466, 23640, 47280), classes=8, channels=1),
        _medmnist("OrganAMNIST", Splits(34561, 6491, 17778), classes=11, channels=1),
        _medmnist("OrganCMNIST", Splits(12975, 2392, 8216), classes=11, channels=1),
        _medmnist("OrganSMNIST", Splits(13932, 2452, 8827), classes=11, channels=1),
    )
}

# The cross-domain benchmark (Guo et al., 2020). Episodes draw from all classes, and `shares.py` splits the images.
CROSS_DOMAIN = {
    "eurosat": Dataset(
        "EuroSAT",
        "eurosat",
        "aristotelian.datasets.readers.eurosat:read",
        {64: files_of("eurosat")},
        images=Splits(2700, 8100, 16200),
        classes=Splits(10, 10, 10),
        smallest_class=1200,
    ),
    "ham10000": Dataset(
        "HAM10000", "ham10000", "", {}, images=Splits(743, 2238, 4489), classes=Splits(7, 7, 7), smallest_class=45
    ),
}

DATASETS = {
    "digits": Dataset(
        "Digits",
        "digits",
        "aristotelian.datasets.readers.digits:read_all_way",
        {8: ()},
        images=Splits(1085, 357, 355),
        classes=Splits(10, 10, 10),
        channels=1,
    ),
    "digits_fs": Dataset(
        "Few-shot digits",
        "digits",
        "aristotelian.datasets.readers.digits:read_few_shot",
        {8: ()},
        images=Splits(363, 533, 901),
        classes=Splits(2, 3, 5),
        channels=1,
        smallest_class=174,
    ),
    **MEDMNIST,
    "mini_imagenet": Dataset(
        "miniImageNet",
        "mini_imagenet",
        "aristotelian.datasets.readers.mini_imagenet:read",
        {84: files_of("mini_imagenet")},
        images=Splits(38400, 9600, 12000),
        classes=Splits(64, 16, 20),
        smallest_class=600,
        class_splits="mini_imagenet.csv",
        pickled=True,
        own_ways={"ilsvrc": files_of("mini_imagenet_lists"), "folders": ()},
    ),
    "tiered_imagenet": Dataset(
        "tieredImageNet",
        "tiered_imagenet",
        "aristotelian.datasets.readers.tiered_imagenet:read",
        {84: files_of("tiered_imagenet")},
        images=Splits(448695, 124261, 206209),
        classes=Splits(351, 97, 160),
        smallest_class=732,  # The smallest of all ILSVRC-2012's.
        class_splits="tiered_imagenet.csv",
        own_ways={"ilsvrc": (), "folders": ()},
    ),
    "cifar_fs": _cifar("CIFAR-FS", "cifar_fs.csv", Splits(64, 16, 20)),
    "fc100": _cifar("FC100", "fc100.csv", Splits(60, 20, 20)),
    "fc100_mtl": replace(
        _cifar("FC100-MTL", "fc100.csv", Splits(60, 20, 20)),
        reader="aristotelian.datasets.readers.fc100_mtl:reconstruct",
        files={84: files_of("cifar100")},
        own_ways={"archives": ()},
    ),
    **CROSS_DOMAIN,
}
