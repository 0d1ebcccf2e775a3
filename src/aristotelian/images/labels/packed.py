"""List and load the images that are packed in Parquet or .npz files.

Such an image has a path as if its file were a folder, such as `blood.npz/train_images/7`. Globs and patterns see it.
"""

from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from aristotelian.errors import AristotelianError, some
from aristotelian.images.labels.finder import Finder
from aristotelian.images.labels.formats import npz
from aristotelian.images.labels.label_table import read_table
from aristotelian.images.labels.listing import Labelled, Listing, Place
from aristotelian.images.labels.sheets import as_cell
from aristotelian.images.labels.splits import parse_split


@dataclass(frozen=True, eq=False)
class PackedImage:
    """An image that has no file of its own: the content of one, or an array."""

    name: str
    content: bytes | np.ndarray


class _AmongRows(Finder):
    """A finder for the cells of a Parquet file's column of images, each of which starts with its row."""

    def __init__(self, file: Path, column: str, listing: Listing) -> None:
        super().__init__(file)
        self._column, self._places = column, listing.packed

    def candidates(self, typed: str) -> list[Path]:
        path = Path(f"{self.folder}/{typed}")
        self._places[path] = Place(self.folder, self._column, int(typed.partition("/")[0]))
        return [path]


def read_file(file: Path, listing: Listing) -> list[Labelled]:
    """List the labelled images that a file holds or, if it is only a table, names."""
    if file.suffix.lower() == ".npz":
        return _read_npz(file, listing)
    if column := _image_column(file, listing):
        _refuse_in_study(file, listing)
        options = replace(listing.options, path_column=column)
        return read_table(file, replace(listing, options=options), _AmongRows(file, column, listing))
    return read_table(file, listing)


def read_parquet_files(files: list[Path], listing: Listing) -> list[Labelled]:
    """List the images of a dataset's Parquet files, such as `data/train-00000-of-00002.parquet` or `test/0.parquet`."""
    shards = [file for file in files if _image_column(file, listing)]
    subsets = {file.parent.parent if parse_split(file.parent.name) else file.parent for file in shards}
    if len(subsets) > 1:
        names = some(sorted(map(str, subsets)))
        raise AristotelianError(f"{listing.root} has Parquet files in several folders: {names}. Name one of them.")
    found = []
    for file in shards:
        named = parse_split(file.name.partition("-")[0]) or parse_split(file.parent.name)
        found += [photo._replace(split=photo.split or (named and named.split)) for photo in read_file(file, listing)]
    return found


def load_images(listing: Listing) -> list[Path | PackedImage]:
    """Give each of the listing's images: a file as its path, and a packed one in memory."""
    wanted: dict[tuple[Path, str], dict[int, Path]] = defaultdict(dict)
    for photo in listing.photos:
        if place := listing.packed.get(photo.path):
            wanted[place.file, place.column][place.row] = photo.path
    loaded: dict[Path, PackedImage] = {}
    for (file, column), paths in wanted.items():
        if file.suffix.lower() == ".npz":
            contents: dict[int, bytes | np.ndarray] = dict(npz.read_images(file, column, paths))
        else:
            from aristotelian.images.labels.formats import parquet

            contents = dict(parquet.read_images(file, column, paths))
        loaded |= {path: PackedImage(str(path), contents[row]) for row, path in paths.items()}
    return [loaded.get(photo.path, photo.path) for photo in listing.photos]


def _image_column(file: Path, listing: Listing) -> str | None:
    if file.suffix.lower() != ".parquet":
        return None
    from aristotelian.images.labels.formats import parquet  # pyarrow is slow to import.

    options, columns = listing.options, parquet.image_columns(file)
    if options.path_column:
        return options.path_column if options.path_column in columns else None
    if len(columns) > 1:
        names = some(list(map(repr, columns)))
        raise AristotelianError(
            f"{file} has images in the columns {names}. Choose with {options.spelled('path_column')}."
        )
    return columns[0] if columns else None


def _read_npz(file: Path, listing: Listing) -> list[Labelled]:
    """List an archive's images. MedMNIST's protocol fits on `train_images` alone, and so do we unless asked."""
    _refuse_in_study(file, listing)
    options, found = listing.options, []
    if options.columns:
        flag = options.spelled(f"{next(iter(options.columns))}_column")
        raise AristotelianError(f"{flag} needs a table, and {file} has only arrays. Remove it.")
    listing.inputs.add(file)
    spare = f"of the validation split, which {options.spelled('include', '*')} adds"
    for array, labels in npz.read_labels(file).items():
        split = named.split if (named := parse_split(array)) else None
        for row, label in enumerate(map(as_cell, labels)):
            listing.packed[path := file / array / str(row)] = Place(file, array, row)
            if split == "validation" and not options.include:
                listing.leave_out(path, spare)
            elif not label:
                listing.leave_out(path, "with no label")
            elif listing.admits(path):
                found.append(Labelled(path, label, split))
    return found


def _refuse_in_study(file: Path, listing: Listing) -> None:
    if listing.options.in_study:
        raise AristotelianError(
            f"{file} holds the images itself, and a study needs each as a file. Save them in a folder for each class."
        )
