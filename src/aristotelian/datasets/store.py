"""The image store: one dataset's images on disk, in a form that any one of them can be read from.

`index.parquet` has a row for each image, with its split, label and digest. The images are either uint8 pixels, end to
end in `pixels.bin`, with their offsets and shapes in the index; or the user's own files, which the index names and
which are not copied. If held-out files share a group, the index has a column for it.
"""

import hashlib
import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from PIL import Image

from aristotelian.errors import AristotelianError
from aristotelian.images.decoding.bit_depth import Range, Scale
from aristotelian.images.decoding.photos import read_photo
from aristotelian.storage import Format, atomic, reading

FORMAT = Format("image-store", 1)
SPLITS = ("train", "validation", "test")
# What publishers call the splits in the names of files and folders, and the suffixes of their images.
SHORT_NAMES = dict(zip(SPLITS, ("train", "val", "test"), strict=True))
IMAGE_SUFFIXES = (".jpg", ".jpeg", ".png")

_SIDES = ("height", "width", "channels")
_COMMON = {"split": pa.string(), "label": pa.string(), "digest": pa.uint64()}
_PACKED = pa.schema(_COMMON | {"offset": pa.int64()} | dict.fromkeys(_SIDES, pa.int32()))
_LINKED = pa.schema(_COMMON | {"name": pa.string()})
_GROUPED = _LINKED.append(pa.field("group", pa.uint64()))


class Sample(NamedTuple):
    split: str
    label: str
    pixels: np.ndarray
    """uint8, (H, W) or (H, W, 3)."""


def decode_rgb(content: bytes, formats: Sequence[str] = ("JPEG", "PNG")) -> np.ndarray:
    """Decode a publisher's image to uint8 (H, W, 3), as loaders do: with no EXIF rotation."""
    return np.asarray(Image.open(io.BytesIO(content), formats=list(formats)).convert("RGB"))


def write_store(index: Path, samples: Iterable[Sample], checksums: Mapping[str, str]) -> None:
    """Stream `samples` to disk. `checksums` are those of the raw files that they came from."""
    rows = []
    with atomic(index.with_name("pixels.bin")) as scratch, scratch.open("wb") as file:
        for split, label, pixels in samples:
            content = pixels.tobytes()
            rows.append((split, label, _digest(content), file.tell(), *np.atleast_3d(pixels).shape))
            file.write(content)
    _write_index(index, rows, _PACKED, {"checksums": checksums})


def write_linked_store(
    index: Path,
    files: Iterable[tuple[str, str, str]],
    digests: Mapping[str, str],
    checksums: Mapping[str, str],
    photos: bool = False,
    ranges: Sequence[Range] = (),
    groups: Mapping[str, str] | None = None,
) -> None:
    """Index the user's own `files`, each a split, a label and a name. `digests` has each name's SHA-256.

    `photos` are to be read as a viewer shows them. ImageNet's files are read as its loaders do, with no EXIF rotation.
    `ranges` are the scale that all the deep photos share. `groups` has a SHA-256 for each name that is in a group.
    """
    rows: list[tuple[Any, ...]] = [(split, label, int(digests[name][:16], 16), name) for split, label, name in files]
    if groups:
        rows = [(*row, int(groups.get(row[-1], digests[row[-1]])[:16], 16)) for row in rows]
    how = {name: value for name, value in {"photos": photos, "ranges": ranges}.items() if value}
    _write_index(index, rows, _GROUPED if groups else _LINKED, {"checksums": checksums} | how)


class ImageStore:
    """A reader of an image store. `folder` is where the user's own files are now, if the store names any."""

    def __init__(self, index: Path, folder: str | None = None) -> None:
        self._table, details = FORMAT.load_table(index)
        self.index, self._folder, self._photos = index, folder, details.get("photos", False)
        self._ranges = tuple(Range(*each) for each in details.get("ranges", ()))
        self.checksums: dict[str, str] = details["checksums"]
        self.splits: np.ndarray = self._table["split"].to_numpy()
        self.labels: np.ndarray = self._table["label"].to_numpy()
        self.digests: np.ndarray = self._table["digest"].to_numpy()
        self.groups: np.ndarray | None = (
            self._table["group"].to_numpy() if "group" in self._table.schema.names else None
        )
        self.uniform = all(side in self._table.schema.names and len(self._table[side].unique()) == 1 for side in _SIDES)

    def names(self) -> np.ndarray:
        """Name each image by its path within the user's folder, or else by its split, label and pixel digest."""
        if "name" in self._table.schema.names:
            return self._table["name"].to_numpy()
        rows = zip(self.splits, self.labels, self.digests, strict=True)
        return np.array([f"{split}/{label}/{digest:016x}" for split, label, digest in rows], object)

    def read(self, rows: Iterable[int]) -> Iterator[np.ndarray]:
        """Read each row's image as uint8 (H, W, 3), and check it against its digest."""
        records = self._table.take(np.fromiter(rows, np.int64)).to_pylist()
        if self._folder is None or "name" not in self._table.schema.names:
            return self._unpack(records)
        scale = Scale(self._ranges) if self._photos else None
        return (_decode(Path(self._folder, record["name"]), record["digest"], scale) for record in records)

    def _unpack(self, records: list[dict[str, Any]]) -> Iterator[np.ndarray]:
        path = self.index.with_name("pixels.bin")
        cure = f"Delete the folder {self.index.parent} and run again."
        with reading(path, cure), path.open("rb") as file:
            for record in records:
                height, width, channels = (record[side] for side in _SIDES)
                file.seek(record["offset"])
                content = file.read(height * width * channels)
                if _digest(content) != record["digest"]:
                    raise AristotelianError(f"{path} is damaged at byte {record['offset']}. {cure}")
                pixels = np.frombuffer(content, np.uint8).reshape(height, width, channels)
                yield np.broadcast_to(pixels, (height, width, 3))


def _digest(content: bytes) -> int:
    return int.from_bytes(hashlib.sha256(content).digest()[:8])


def _write_index(index: Path, rows: list[Any], schema: pa.Schema, details: Mapping[str, Any]) -> None:
    # Ordered by content, so that every copy of a dataset gives the same draws however its rows were shuffled.
    # Test images come last, so that they move no other row.
    rows.sort(key=lambda row: (SPLITS.index(row[0]), row[1], row[2]))
    table = pa.table([list(column) for column in zip(*rows, strict=True)], schema=schema)
    FORMAT.save_table(index, table, details)


def _decode(path: Path, digest: int, scale: Scale | None) -> np.ndarray:
    """Check a linked file against its digest and decode it. A photo has a `scale`, and ImageNet's files have none."""
    with reading(path, "Replace or remove it, and run again."):
        content = path.read_bytes()
        if _digest(content) != digest:
            raise AristotelianError(f"{path} changed after this run began. Run again.")
        if scale:
            return np.asarray(read_photo(content, scale))
        try:
            return decode_rgb(content)
        except (Image.UnidentifiedImageError, Image.DecompressionBombError) as error:
            raise ValueError("it is no JPEG or PNG of a sane size") from error
