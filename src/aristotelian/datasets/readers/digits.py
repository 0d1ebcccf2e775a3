"""scikit-learn's 1,797 handwritten digits of 8 by 8 pixels, which need no download."""

from collections.abc import Iterator

import numpy as np
from sklearn.datasets import load_digits

from aristotelian.datasets.store import Sample

_CLASS_SPLITS = ["test"] * 5 + ["train"] * 2 + ["validation"] * 3
_IMAGE_SPLITS = ("train", "train", "train", "validation", "test")


def read_all_way(*_: object) -> Iterator[Sample]:
    """Split each digit's images: of every five, three are for training, one for validation and one for testing."""
    for digit, images in _by_digit():
        for position, pixels in enumerate(images):
            yield Sample(_IMAGE_SPLITS[position % len(_IMAGE_SPLITS)], str(digit), pixels)


def read_few_shot(*_: object) -> Iterator[Sample]:
    """Split by class: 0 to 4 are the test classes, 5 and 6 the base classes, and 7 to 9 the validation classes."""
    for digit, images in _by_digit():
        for pixels in images:
            yield Sample(_CLASS_SPLITS[digit], str(digit), pixels)


def _by_digit() -> Iterator[tuple[int, np.ndarray]]:
    digits = load_digits()
    images = np.rint(digits.images * (255 / 16)).astype(np.uint8)
    return ((digit, images[digits.target == digit]) for digit in range(10))
