"""Take labels and splits from the names of folders."""

import glob
import re
from collections import defaultdict
from pathlib import Path

from aristotelian.errors import some
from aristotelian.images.files import children, find_photos
from aristotelian.images.labels.advice import labels_in_names, other_labels
from aristotelian.images.labels.columns import has_column
from aristotelian.images.labels.label_table import read_table
from aristotelian.images.labels.listing import Labelled, Listing
from aristotelian.images.labels.non_classes import is_placeholder
from aristotelian.images.labels.packed import read_parquet_files
from aristotelian.images.labels.spelling import bare_label
from aristotelian.images.labels.splits import SPLIT_NAMES, UNLABELLED, parse_split

# The names of the table in a folder of images: the Hugging Face Hub's, Roboflow's and Tiny ImageNet's.
_METADATA = ("metadata.csv", "metadata.jsonl", "metadata.parquet", "_classes.csv", "val_annotations.txt")
# The names of folders that say what their files are, and not what these show.
_IMAGES = re.compile(r"(all|jpe?g|png)?[-_ ]?(images?|imgs?)", re.IGNORECASE)
_HOLDER = re.compile(rf"{_IMAGES.pattern}|photos|pictures|data(set)?|jpe?g|png", re.IGNORECASE)
_LAST_FOLDER, _LAST_FOLDERS = "([^/]+)/[^/]+$", "([^/]+/[^/]+)/[^/]+$"


def read_folder(listing: Listing) -> list[Labelled]:
    """Read `<class>/<image>`, `<split>/<class>/<image>`, or a folder of Parquet files.

    A class's folder may have folders of its own. With a `label_pattern`, the labels are left empty.
    """
    if photos := [path for path in find_photos(listing.root, listing) if listing.admits(path)]:
        return _read(listing.root, photos, listing)
    return read_parquet_files(list(listing.left_out), listing)


def may_hold_labels(folder: Path) -> bool:
    """Say whether the folder has folders of its own, a table of metadata or Parquet files."""
    return any(path.is_dir() or path.name in _METADATA or path.suffix == ".parquet" for path in folder.glob("[!.]*"))


def _read(folder: Path, photos: list[Path], listing: Listing) -> list[Labelled]:
    loose, below = _by_child(folder, photos)
    table, splits, options = _metadata(folder), _splits(below, listing), listing.options
    if table and (_is_asked_for(table, listing) or (not splits and (loose or len(below) < 2))):
        return read_table(table, listing)
    if table and not options.label_pattern:
        listing.warnings.append(f"The labels are the folders' names. To use {table}, name it in place of {folder}.")
    if splits:
        for path in loose:
            listing.leave_out(path, "outside the splits' folders")
        return _read_splits(below, splits, listing)
    if inner := _holder(folder, photos, listing):
        return _read(inner, photos, listing)
    if options.columns:
        flag = options.spelled(f"{next(iter(options.columns))}_column")
        listing.faults.append(f"{flag} needs a table, and {folder} is a folder. Name the table in its place.")
    if options.label_pattern:
        return [Labelled(photo, "") for photo in photos]
    _check_files(folder, loose, below, listing)
    _check_classes(folder, below, listing)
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


def _holder(folder: Path, photos: list[Path], listing: Listing) -> Path | None:
    """Give the folder's only folder if that is no class: `images`, a lone split, or the second of `train/train`."""
    loose, below = _by_child(folder, photos)
    if loose or len(below) > 1:
        return None
    (child,) = below
    split = parse_split(child.name)
    named = _HOLDER.fullmatch(child.name) or (split and not split.rest and split.split != UNLABELLED)
    repeated = child.name == folder.name and folder != listing.root
    return child if repeated or (named and child.name not in listing.classes) else None


def _has_labels(folder: Path, photos: list[Path], listing: Listing) -> bool:
    if _metadata(folder):
        return True
    inner = _holder(folder, photos, listing)
    return _has_labels(inner, photos, listing) if inner else bool(_by_child(folder, photos)[1])


def _splits(below: dict[Path, list[Path]], listing: Listing) -> dict[Path, str]:
    """Give the split of each folder that is one.

    A class may be called `train` or `test_tube`. So folders are splits only if one of them holds labelled images,
    and either has a split's plain name or has a partner, as `seg_train` has `seg_test`.
    """
    names = {child: name for child in below if (name := parse_split(child.name))}
    by_pattern = listing.options.label_pattern and len(names) == len(below)
    patterns = {
        name.rest
        for child, name in names.items()
        if name.split != UNLABELLED and (by_pattern or _has_labels(child, below[child], listing))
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
    pattern, found = listing.options.label_pattern, dict[Path, list[Labelled]]()
    for child, split in splits.items():
        photos = below[child]
        named = (
            any(listing.search(pattern, path) for path in photos) if pattern else _has_labels(child, photos, listing)
        )
        if split == "train" or (named and split != UNLABELLED):
            found[child] = [photo._replace(split=split) for photo in _read(child, photos, listing)]
        else:
            for path in photos:
                listing.leave_out(path, f"because {child.name}/ has no labels")
    if not listing.options.as_they_are:
        _drop_dummy_classes(found, listing)
    return [photo for photos in found.values() for photo in photos]


def _drop_dummy_classes(found: dict[Path, list[Labelled]], listing: Listing) -> None:
    """Leave out a split whose only class is new, such as `test/unknown`, which is made to satisfy a data loader."""
    trained = {photo.label for photos in found.values() for photo in photos if photo.split == "train"}
    classes = set(map(bare_label, {*trained, *listing.classes}))
    for child, photos in list(found.items()):
        labels = {photo.label for photo in photos}
        if len(labels) == 1 < len(trained) and bare_label(label := labels.pop()) not in classes:
            flag = listing.options.spelled("include", "*")
            reason = f"in {child.name}/, whose only label {label!r} is untrained, and is a class only with {flag}"
            for photo in found.pop(child):
                listing.leave_out(photo.path, reason)


def _check_files(folder: Path, loose: list[Path], below: dict[Path, list[Path]], listing: Listing) -> None:
    """Report the images that are in no class's folder, and the folders that have no images."""
    options = listing.options
    if loose and not options.columns:
        if below:
            cure = f", or add {options.spelled('exclude', glob.escape(listing.name(loose[0])))}."
        else:
            cure = f". {other_labels(dict.fromkeys([folder, listing.root]), loose, listing)}"
        listing.faults.append(
            f"{folder} has images that are in no class's folder: {some([path.name for path in loose])}. Move each "
            f"into a folder that is named for its class{cure}"
        )
    unused = [child for child in children(folder) if child not in below and child.is_dir()]
    unused = [child for child in unused if options.rejects(f"{listing.name(child)}/") != "exclude"]
    empty = [child for child in unused if not next(find_photos(child), None)]
    if filtered := [listing.name(child) for child in unused if child not in empty]:
        listing.warnings.append(f"Every image in {some(filtered)} is left out.")
    empty = [child for child in empty if not is_placeholder(child.name)]
    if empty and not (loose or options.include):
        listing.faults.append(
            f"No images are in the class folder {some(list(map(str, empty)))}. Add some, remove it, or add "
            f"{_excluding(empty[0], listing)}."
        )


def _check_classes(folder: Path, below: dict[Path, list[Path]], listing: Listing) -> None:
    """Report folders that would become classes, but look like something else."""
    options, names = listing.options, [parse_split(child.name) for child in below]
    if all(child.name in listing.classes for child in below):
        return
    photos, listed = [path for inside in below.values() for path in inside], [child.name for child in below]
    if all(names) and len({name.split for name in names if name}) > 1 == len({name.rest for name in names if name}):
        # The user may insist, but the message does not advise it, since that is hardly ever right.
        if not options.as_they_are:
            listing.faults.append(
                f"The folders in {folder} look like splits, not classes: {some(listed)}. Give each a folder for each "
                f"class. {other_labels([folder, *below], max(below.values(), key=len), listing)}"
            )
        return
    if holders := [child for child in below if _IMAGES.fullmatch(child.name) and child.name not in listing.classes]:
        listing.doubts.append(
            f"The folders in {folder} would be the classes {some(listed)}, but {holders[0].name!r} looks like no "
            f"class. Name {holders[0]} itself, or a table of labels."
        )
    inner = [_by_child(child, inside) for child, inside in below.items()]
    nested = [len(folders) > 1 for _, folders in inner]
    if len(below) == 1 and folder == listing.root:
        if any(child.name in listing.classes for child in inner[0][1]):
            listing.doubts.append(f"{folder / listed[0]} would be a new class, but it holds classes. Name it itself.")
        elif any(nested):
            listing.warnings.append(
                f"{folder / listed[0]} is read as one class. If its folders are the classes, name it itself."
            )
        elif not listing.classes and (advice := labels_in_names(photos, listing)):
            listing.warnings.append(f"{folder / listed[0]} is read as one class. {advice}")
    elif any(nested) and not (options.group_pattern or any(loose for loose, _ in inner)):
        listing.warnings.append(
            f"The classes are the outer folders ({some(listed, 3)}), and these have folders of their own. If the inner "
            f"ones are the classes, add {options.spelled('label_pattern', _LAST_FOLDERS)}. If each is a patient or "
            f"part, add {options.spelled('group_pattern', _LAST_FOLDER)}."
        )


def _excluding(folder: Path, listing: Listing) -> str:
    return listing.options.spelled("exclude", f"{glob.escape(listing.name(folder))}/*")
