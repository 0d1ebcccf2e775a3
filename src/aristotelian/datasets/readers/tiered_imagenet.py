"""tieredImageNet at 84 px, from the pickles of Ren et al. (2018) that learn2learn uses.

OpenCV both read the photographs and encoded the PNGs, so its BGR order cancels and the PNGs are true RGB.
"""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from aristotelian.datasets.readers.pickled_lists import stream_list
from aristotelian.datasets.readers.pickles import load_arrays
from aristotelian.datasets.store import SPLITS, Sample, decode_rgb


def read(files: Sequence[Path], classes: Sequence[Mapping[str, str]]) -> Iterator[Sample]:
    for split, images, labels in zip(SPLITS, files[:3], files[3:], strict=True):
        yield from _read_split(images, labels, split, sum(row["split"] == split for row in classes))


def _read_split(images: Path, labels: Path, split: str, classes: int) -> Iterator[Sample]:
    numbers, buffers, count = load_arrays(labels)["label_specific"], stream_list(images), 0
    for number, buffer in zip(numbers, buffers, strict=False):
        count += 1
        # Each split numbers its classes from zero, and the files do not say which synset a number is.
        yield Sample(split, f"{split}{number:03}", decode_rgb(buffer, ["PNG"]))
    count += sum(1 for _ in buffers)
    if len(numbers) != count or len(np.unique(numbers)) != classes:
        raise ValueError(f"{labels.name} should give {classes} classes to {count} images")
