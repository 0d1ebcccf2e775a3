"""The datasets, and what is known of each before it is downloaded."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from aristotelian.datasets.sources import files_of, medmnist_file


@dataclass(frozen=True)
class Dataset:
    """
    `reader` is the `module:function` that yields the images; see `aristotelian.datasets.build`.
    `files` maps each resolution that can be asked for to its downloads; the first is the default.
    `held_out` counts the validation and test classes of a few-shot dataset, whose splits share no class,
    and `smallest_class` is the fewest images that any of them has.
    `class_splits` is its file under `data/splits`.
    """

    title: str
    source: str
    reader: str
    files: Mapping[int, tuple[str, ...]]
    held_out: Mapping[str, int] = field(default_factory=dict)
    smallest_class: int = 0
    class_splits: str | None = None

    @property
    def few_shot(self) -> bool:
        return bool(self.held_out)


def _medmnist(title: str) -> Dataset:
    files = {size: (medmnist_file(title.lower(), size),) for size in (224, 128, 64, 28)}
    return Dataset(title, "medmnist", "aristotelian.datasets.medmnist:read", files)


def _cifar(title: str, class_splits: str, validation: int) -> Dataset:
    held_out = {"validation": validation, "test": 20}
    reader = "aristotelian.datasets.cifar100:read"
    return Dataset(title, "cifar100", reader, {32: files_of("cifar100")}, held_out, 600, class_splits)


# ChestMNIST is left out, as in the paper: it is multi-label.
_MEDICAL = "Path Derma OCT Pneumonia Retina Breast Blood Tissue OrganA OrganC OrganS"
MEDMNIST = {f"{name}MNIST".lower(): _medmnist(f"{name}MNIST") for name in _MEDICAL.split()}

DATASETS = {
    "digits": Dataset("Digits", "digits", "aristotelian.datasets.digits:read_all_way", {8: ()}),
    "digits_fs": Dataset(
        "Few-shot digits",
        "digits",
        "aristotelian.datasets.digits:read_few_shot",
        {8: ()},
        held_out={"validation": 3, "test": 5},
        smallest_class=174,
    ),
    **MEDMNIST,
    "mini_imagenet": Dataset(
        "miniImageNet",
        "mini_imagenet",
        "aristotelian.datasets.mini_imagenet:read",
        {84: files_of("mini_imagenet")},
        held_out={"validation": 16, "test": 20},
        smallest_class=600,
        class_splits="mini_imagenet.csv",
    ),
    "tiered_imagenet": Dataset(
        "tieredImageNet",
        "tiered_imagenet",
        "aristotelian.datasets.tiered_imagenet:read",
        {84: files_of("tiered_imagenet")},
        held_out={"validation": 97, "test": 160},
        smallest_class=732,  # The smallest of all ILSVRC-2012's.
        class_splits="tiered_imagenet.csv",
    ),
    "cifar_fs": _cifar("CIFAR-FS", "cifar_fs.csv", validation=16),
    "fc100": _cifar("FC100", "fc100.csv", validation=20),
}
