"""MedMNIST's `.npz` archives (Yang et al., 2023)."""

import math
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO

import numpy as np

from aristotelian.datasets.store import SHORT_NAMES, Sample


def read(files: Sequence[Path], _: object) -> Iterator[Sample]:
    with zipfile.ZipFile(files[0]) as archive:
        for split, prefix in SHORT_NAMES.items():
            with archive.open(f"{prefix}_labels.npy") as member:
                labels = np.lib.format.read_array(member, allow_pickle=False).ravel()
            with archive.open(f"{prefix}_images.npy") as member:
                for label, pixels in zip(labels, _stream(member), strict=True):
                    yield Sample(split, str(label), pixels)


def _stream(member: IO[bytes]) -> Iterator[np.ndarray]:
    """Stream an array's images. `np.load` ignores `mmap_mode` for an archive, and would load PathMNIST's 13 GB."""
    np.lib.format.read_magic(member)
    (count, *shape), column_major, dtype = np.lib.format.read_array_header_1_0(member)
    if column_major or dtype != np.uint8:
        raise ValueError(f"{member.name} is not a row-major uint8 array")
    for _ in range(count):
        yield np.frombuffer(member.read(math.prod(shape)), np.uint8).reshape(shape)
