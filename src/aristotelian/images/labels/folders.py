"""Take labels and splits from the names of folders."""

import glob
from collections import defaultdict
from pathlib import Path

from aristotelian.errors import some
from aristotelian.images.files import children, find_photos
from aristotelian.images.labels.columns import has_column
from aristotelian.images.labels.label_table import read_table
from aristotelian.images.labels.listing import Labelled, Listing
from aristotelian.images.labels.splits import SPLIT_NAMES, UNLABELLED, parse_split

# The Hugging Face Hub's names for the table in a folder of images.
_METADATA = ("metadata.csv", "metadata.jsonl")


def read_folder(listing: Listing) -> list[Labelled]:
    """Read `<class>/<image>` or `<split>/<class>/<image>`. A class's folder may have folders of its own."""
    photos = [path for path in find_photos(listing.root, listing) if listing.admits(path)]
    return _read(listing.root, photos, listing) if photos else []


def may_hold_labels(folder: Path) -> bool:
    """Say whether the folder has folders of its own, or a table of metadata."""
    return any(path.is_dir() or path.stem == "metadata" for path in folder.glob("[!.]*"))


def _read(folder: Path, photos: list[Path], listing: Listing) -> list[Labelled]:
    loose, below = _by_child(folder, photos)
    table, splits = _metadata(folder), _splits(below)
    if table and (_is_asked_for(table, listing) or (not splits and (loose or len(below) < 2))):
        return read_table(table, listing)
    if table:
        listing.warnings.append(f"The labels are the folders' names. To use {table}, name it in place of {folder}.")
    if splits:
        for path in loose:
            listing.leave_out(path, "outside the splits' folders")
        return _read_splits(below, splits, listing)
    _check_classes(folder, loose, below, listing)
    return [Labelled(photo, child.name) for child, inside in below.items() for photo in inside]


def _by_child(folder: Path, photos: list[Path]) -> tuple[list[Path], dict[Path, list[Path]]]:
    """Give the images that lie directly in the folder, and those below each of its folders."""
    depth, loose, below = len(folder.parts), [], defaultdict(list)
    for path in photos:
        if len(path.parts) == depth + 1:
            loose.append(path)
        else:
            below[path.parts[depth]].append(path)
    return loose, {folder / name: inside for name, inside in below.items()}


def _metadata(folder: Path) -> Path | None:
    return next((folder / name for name in _METADATA if (folder / name).is_file()), None)


def _is_asked_for(table: Path, listing: Listing) -> bool:
    """Say whether the options name a column, which makes a folder's table take precedence over its class folders."""
    options = listing.options
    return bool(options.columns or (options.group_column and has_column(table, options.group_column)))


def _unwrapped(folder: Path, photos: list[Path]) -> Path:
    """Step into `train/train`, which unpacking an archive often makes."""
    loose, below = _by_child(folder, photos)
    return folder / folder.name if not loose and list(below) == [folder / folder.name] else folder


def _has_labels(folder: Path, photos: list[Path]) -> bool:
    folder = _unwrapped(folder, photos)
    return bool(_metadata(folder) or _by_child(folder, photos)[1])


def _splits(below: dict[Path, list[Path]]) -> dict[Path, str]:
    """Give the split of each folder that is one.

    A class may be called `train` or `test_tube`. So folders are splits only if one of them holds labelled images,
    and either has a split's plain name or has a partner, as `seg_train` has `seg_test`.
    """
    names = {child: name for child in below if (name := parse_split(child.name))}
    patterns = {
        name.rest
        for child, name in names.items()
        if name.split != UNLABELLED and _has_labels(child, below[child])
        if child.name.lower() in SPLIT_NAMES
        or any(other.rest == name.rest and other.split not in (name.split, UNLABELLED) for other in names.values())
    }
    return {child: name.split for child, name in names.items() if name.rest in patterns}


def _read_splits(below: dict[Path, list[Path]], splits: dict[Path, str], listing: Listing) -> list[Labelled]:
    if odd := [child for child in below if child not in splits]:
        first = next(iter(splits))
        listing.faults.append(
            f"{first} looks like a split with class folders, but beside it lies {some([each.name for each in odd])}. "
            f"Name {first} itself, or add {_excluding(odd[0], listing)}. If it is a class, keep its images directly "
            "inside it."
        )
    found: dict[Path, list[Labelled]] = {}
    for child, split in splits.items():
        if split != UNLABELLED and (split == "train" or _has_labels(child, below[child])):
            inside = _read(_unwrapped(child, below[child]), below[child], listing)
            found[child] = [photo._replace(split=split) for photo in inside]
        else:
            for path in below[child]:
                listing.leave_out(path, f"because {child.name}/ has no labels")
    trained = {photo.label for photos in found.values() for photo in photos if photo.split == "train"}
    for child, photos in found.items():
        if len(labels := {photo.label for photo in photos}) == 1 and len(trained) > 1 and not labels & trained:
            listing.warnings.append(
                f"The only class in {child} is {labels.pop()!r}, which has no training images. If it is not a class, "
                f"add {_excluding(child, listing)}."
            )
    return [photo for photos in found.values() for photo in photos]


def _check_classes(folder: Path, loose: list[Path], below: dict[Path, list[Path]], listing: Listing) -> None:
    options = listing.options
    if options.columns:
        flag = options.spelled(f"{next(iter(options.columns))}_column")
        listing.faults.append(f"{flag} needs a table, and {folder} is a folder. Name the table in its place.")
    elif loose:
        cure = f"add {options.spelled('exclude', glob.escape(listing.name(loose[0])))}" if below else "name a table"
        listing.faults.append(
            f"{folder} has images that are in no class's folder: {some([path.name for path in loose])}. Move each "
            f"into a folder that is named for its class, or {cure}."
        )
    unused = [child for child in children(folder) if child not in below and child.is_dir()]
    unused = [child for child in unused if options.rejects(f"{listing.name(child)}/") != "exclude"]
    empty = [child for child in unused if not next(find_photos(child), None)]
    if filtered := [listing.name(child) for child in unused if child not in empty]:
        listing.warnings.append(f"Every image in {some(filtered)} is left out.")
    if empty and not (loose or options.include):
        listing.faults.append(
            f"No images are in the class folder {some(list(map(str, empty)))}. Add some, remove it, or add "
            f"{_excluding(empty[0], listing)}."
        )
    names = [parse_split(child.name) for child in below]
    if all(names) and len({name.split for name in names if name}) > 1 == len({name.rest for name in names if name}):
        listing.doubts.append(
            f"The folders in {folder} look like splits, not classes: {some([child.name for child in below])}. Give "
            "each a folder for each class, or name a table of labels."
        )
    if len(below) == 1 and folder == listing.root:
        ((child, inside),) = below.items()
        if len(_by_child(child, inside)[1]) > 1:
            listing.warnings.append(f"{child} is read as one class. If its folders are the classes, name it itself.")


def _excluding(folder: Path, listing: Listing) -> str:
    return listing.options.spelled("exclude", f"{glob.escape(listing.name(folder))}/*")
