"""Read the arrays of images and labels in an .npz archive, such as MedMNIST's. Nothing in it is ever unpickled."""

import math
import re
import zipfile
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np

from aristotelian.errors import AristotelianError, first_line, some

_IMAGES = re.compile(r"(?<![^_])(images|x)(?![^_])", re.IGNORECASE)


def read_labels(file: Path) -> dict[str, list[Any]]:
    """Give the labels of each array of images. `train_images` goes with `train_labels`, and `x_test` with `y_test`."""
    found = {}
    with _opened(file) as archive:
        arrays = {name.lower(): name for name in (each.removesuffix(".npy") for each in archive.namelist())}
        for lowered, name in arrays.items():
            partner = _IMAGES.sub(lambda word: "y" if word[0] == "x" else "labels", lowered)
            if partner != lowered and partner in arrays:
                with archive.open(f"{name}.npy") as images, archive.open(f"{arrays[partner]}.npy") as labels:
                    count = _header(images)[0][0]
                    found[name] = _one_each(arrays[partner], np.lib.format.read_array(labels, False), count)
    if not found:
        raise AristotelianError(
            f"{file} has the arrays {some(list(map(repr, arrays.values())))}. Name two of them `images` and `labels`, "
            "or `train_images` and `train_labels`."
        )
    return found


def read_images(file: Path, name: str, rows: Collection[int]) -> Iterator[tuple[int, np.ndarray]]:
    """Yield each of these rows with its image. `np.load` would read the whole array, which may take gigabytes."""
    with _opened(file) as archive, archive.open(f"{name}.npy") as member:
        shape, column_major, dtype = _header(member)
        if column_major:  # No image's samples lie together.
            whole = np.frombuffer(member.read(), dtype).reshape(shape, order="F")
            yield from ((row, whole[row].copy()) for row in rows)
            return
        # The rows that are not wanted are read too, since the archive's checksum is tested at the end.
        for row in range(shape[0]):
            content = member.read(math.prod(shape[1:]) * dtype.itemsize)
            if row in rows:
                yield row, np.frombuffer(content, dtype).reshape(shape[1:])


@contextmanager
def _opened(file: Path) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(file) as archive:
            yield archive
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError) as error:
        raise AristotelianError(
            f"{file} cannot be read as arrays of images and labels: {first_line(error)}."
        ) from error


def _header(member: IO[bytes]) -> tuple[tuple[int, ...], bool, np.dtype]:
    np.lib.format.read_magic(member)
    shape, column_major, dtype = np.lib.format.read_array_header_1_0(member)
    if dtype.kind not in "buif" or not (len(shape) == 3 or (len(shape) == 4 and shape[3] <= 4)):
        raise ValueError(
            f"{member.name} is {dtype} of shape {shape}, and not numbers of shape (N, H, W) or (N, H, W, C)"
        )
    return shape, column_major, dtype


def _one_each(name: str, labels: np.ndarray, count: int) -> list[Any]:
    if labels.shape not in ((count,), (count, 1)):
        raise ValueError(f"{name} has the shape {labels.shape}, and not one label for each of {count:,} images")
    return list((labels.astype(str) if labels.dtype.kind == "S" else labels).ravel().tolist())
