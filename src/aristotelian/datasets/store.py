"""The image store: one dataset's pixels on disk, in a form that any one image can be read from.

`pixels.bin` holds uint8 images end to end. `index.parquet`, written last, has a row for each: its split,
label, pixel digest, offset and shape.
"""

import hashlib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from aristotelian.errors import AristotelianError
from aristotelian.storage import Format, atomic, reading

FORMAT = Format("image-store", 1)
SPLITS = ("train", "validation", "test")

_SCHEMA = pa.schema(
    {"split": pa.string(), "label": pa.string(), "digest": pa.uint64(), "offset": pa.int64()}
    | dict.fromkeys(("height", "width", "channels"), pa.int32())
)


class Sample(NamedTuple):
    split: str
    label: str
    pixels: np.ndarray
    """uint8, (H, W) or (H, W, 3)."""


def pixel_digest(pixels: bytes) -> int:
    return int.from_bytes(hashlib.sha256(pixels).digest()[:8])


def write_store(index: Path, samples: Iterable[Sample], checksums: Mapping[str, str]) -> None:
    """Stream `samples` to disk. `checksums` are those of the raw files that they came from."""
    rows = []
    with atomic(index.with_name("pixels.bin")) as scratch, scratch.open("wb") as file:
        for split, label, pixels in samples:
            content = pixels.tobytes()
            rows.append((split, label, pixel_digest(content), file.tell(), *np.atleast_3d(pixels).shape))
            file.write(content)
    # Ordered by content, so that every copy of a dataset gives the same draws however its rows were shuffled.
    # Test images come last, so that they move no other row.
    rows.sort(key=lambda row: (SPLITS.index(row[0]), row[1], row[2]))
    table = pa.table([list(column) for column in zip(*rows, strict=True)], schema=_SCHEMA)
    FORMAT.save_table(index, table, {"checksums": checksums})


class ImageStore:
    def __init__(self, index: Path) -> None:
        table, details = FORMAT.load_table(index)
        self.index = index
        self.checksums: dict[str, str] = details["checksums"]
        self.splits: np.ndarray = table["split"].to_numpy()
        self.labels: np.ndarray = table["label"].to_numpy()
        self.digests: np.ndarray = table["digest"].to_numpy()
        self._offsets = table["offset"].to_numpy()
        self._shapes = np.column_stack([table[side].to_numpy() for side in ("height", "width", "channels")])

    def read(self, rows: Iterable[int]) -> Iterator[np.ndarray]:
        """Each row's image as uint8 (H, W, 3), checked against its digest."""
        path = self.index.with_name("pixels.bin")
        cure = f"Delete the folder {self.index.parent} and run again."
        with reading(path, cure), path.open("rb") as file:
            for row in rows:
                height, width, channels = self._shapes[row].tolist()
                file.seek(self._offsets[row])
                content = file.read(height * width * channels)
                if pixel_digest(content) != int(self.digests[row]):
                    raise AristotelianError(f"{path} is damaged at image {row}. {cure}")
                pixels = np.frombuffer(content, np.uint8).reshape(height, width, channels)
                yield np.broadcast_to(pixels, (height, width, 3))
