"""Look for what else could give the labels, when a folder or table does not."""

import re
from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path

from aristotelian.errors import some
from aristotelian.images.files import children, files_below, is_photo
from aristotelian.images.labels.listing import Listing

_TABLES = (".csv", ".tsv", ".xlsx", ".xls", ".ods", ".json", ".jsonl")
# What comes before the number in `cat.0.jpg` or `great_dane_12.jpg`, and the first word in `cat_a3f.jpg`.
_IN_NAMES = (r"([^/]+?)[-_. (]*\d+\)?\.\w+$", r"([^/_. -]+)[^/]*$")


def other_labels(folders: Iterable[Path], photos: Sequence[Path], listing: Listing) -> str:
    """Say how to label images that are in no class's folder: by a table in one of the `folders`, or by their names."""
    tables = [str(path) for folder in folders for path in children(folder) if path.suffix.lower() in _TABLES]
    by_table = f"If a table has the labels, name it in place of the folder{f': {some(tables, 3)}' if tables else ''}."
    by_name = f"If the files' names have the labels, add {listing.options.spelled('label_pattern')}."
    return f"{by_table} {labels_in_names(photos, listing) or by_name}"


def labels_in_names(photos: Sequence[Path], listing: Listing) -> str | None:
    """Suggest a `label_pattern`, if the files' names seem to start with their labels."""
    for pattern in _IN_NAMES:
        labels = {listing.search(pattern, path) or "" for path in photos}
        if 2 <= len(labels) <= len(photos) / 2 and all(re.search(r"[^\W\d]", label) for label in labels):
            flag = listing.options.spelled("label_pattern", pattern)
            return f"To take the labels {some(list(map(repr, sorted(labels))), 3)} from the files' names, add {flag}."
    return None


def class_folders_beside(table: Path) -> str:
    """Point to a folder beside the table that has folders of images. It gives a sentence to append, or nothing."""
    for folder in filter(Path.is_dir, children(table.parent)):
        try:
            classes = (child for child in children(folder) if child.is_dir() and _starts_with_images(child))
            if len(list(islice(classes, 2))) == 2:
                return f" If the folders in {folder}/ are the classes, name it in place of {table.name}."
        except PermissionError:
            continue
    return ""


def _starts_with_images(folder: Path) -> bool:
    return any(map(is_photo, islice(files_below(folder, skip_forbidden=True), 5)))
