"""List the labelled images of a folder or table. Every command and study reads its labels through here."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from aristotelian.errors import AristotelianError, some
from aristotelian.images.files import photos_at
from aristotelian.images.labels.folders import read_folder
from aristotelian.images.labels.label_table import read_table
from aristotelian.images.labels.listing import Labelled, Listing, counted
from aristotelian.images.labels.masks import find_masks
from aristotelian.images.labels.options import ReadOptions, matches
from aristotelian.images.labels.spelling import merged_labels, near_spellings, plain_label

Use = Literal["all", "train", "test"]


def list_labelled(
    source: Path,
    options: ReadOptions | None = None,
    *,
    use: Use = "all",
    label: str | None = None,
    classes: Iterable[str] = (),
) -> Listing:
    """List the images with their labels, splits and groups. One error names everything that is wrong or ambiguous.

    use: "train" leaves out the test split, and "test" keeps only the test split if there is one
    label: take `source` as one image, or one folder of images, of this class
    classes: a model's classes, whose spelling a label takes if it looks the same
    """
    if not source.exists():
        raise AristotelianError(f"There is no {source}. Name a folder of class folders, or a CSV of paths and labels.")
    listing = Listing(source if source.is_dir() else source.parent, options or ReadOptions())
    if label is not None:
        listing.photos = _of_one_class(source, label, listing)
    else:
        listing.photos = read_folder(listing) if source.is_dir() else read_table(source, listing)
    if source.is_dir() and (masks := find_masks([photo.path for photo in listing.photos], listing)):
        listing.doubts.append(masks)
    _check_globs(listing)
    _select_splits(listing, use)
    _merge_labels(listing, list(classes))
    _find_groups(listing)
    _refuse_faults(source, listing)
    _draw_per_class(listing, by_split=use == "all")
    return listing


def _of_one_class(source: Path, label: str, listing: Listing) -> list[Labelled]:
    if not plain_label(label):
        raise AristotelianError("--label is empty. Give it the name of the class.")
    if listing.options.columns:
        raise AristotelianError("--label gives every image one class, so no column applies. Remove one of the two.")
    return [Labelled(path, label.strip()) for path in photos_at([source], listing) if listing.admits(path)]


def _check_globs(listing: Listing) -> None:
    options = listing.options
    for option, globs in (("include", options.include), ("exclude", options.exclude)):
        for glob in globs:
            if not any(matches(listing.name(path), glob) for path in listing.inputs):
                listing.warnings.append(f"{options.spelled(option, glob)} matches no image.")


def _select_splits(listing: Listing, use: Use) -> None:
    test = [photo for photo in listing.photos if photo.split == "test"]
    rest = [photo for photo in listing.photos if photo.split != "test"]
    if use == "all" or not test:
        return
    listing.photos, others = (rest, test) if use == "train" else (test, rest)
    for photo in others:
        listing.leave_out(photo.path, "of the test split" if use == "train" else "outside the test split")


def _merge_labels(listing: Listing, classes: list[str]) -> None:
    merged = merged_labels((photo.label for photo in listing.photos), classes)
    listing.photos = [photo._replace(label=merged[photo.label]) for photo in listing.photos]
    listing.warnings += near_spellings(merged.values(), classes)


def _find_groups(listing: Listing) -> None:
    """Apply `group_pattern`, and report the images that it or `group_column` leaves without a group."""
    options = listing.options
    if pattern := options.group_pattern:
        found = [re.search(pattern, listing.name(photo.path)) for photo in listing.photos]
        listing.photos = [
            photo._replace(group=match[1] if match else None)
            for photo, match in zip(listing.photos, found, strict=True)
        ]
    if options.groups_optional or not (pattern or options.group_column):
        return
    if lone := [listing.name(photo.path) for photo in listing.photos if not photo.group]:
        which = f"{counted(len(lone), 'image')}: {some(lone, 3)}"
        if pattern:
            flag = options.spelled("group_pattern")
            listing.faults.append(f"{flag} finds no group for {which}. Make it match every path.")
        else:
            listing.warnings.append(f"The column {options.group_column!r} is empty for {which}.")


def _refuse_faults(source: Path, listing: Listing) -> None:
    """Raise if there is a fault, or if the layout is ambiguous and `--include '*'` was not given.

    A study runs unattended, and so only warns of an ambiguous layout.
    """
    options, faults = listing.options, listing.faults
    if options.in_study:
        listing.warnings += listing.doubts
    elif "*" not in options.include:
        override = f"If they are right as they are, add {options.spelled('include', '*')}."
        faults += [f"{doubt} {override}" for doubt in listing.doubts]
    if not (faults or listing.photos):
        problem = f"{source} has no labelled images to use. It needs a folder for each class, or a table of labels."
        raise AristotelianError("\n".join([problem, *listing.notes]))
    if not faults:
        return
    absent = [listing.name(photo.path) for photo in listing.photos if not photo.path.exists()]
    if absent and not options.skip_unreadable:
        faults.append(f"{source} names images that are not there: {some(absent)}. Correct or remove them.")
    raise AristotelianError("\n".join(faults))


def _draw_per_class(listing: Listing, by_split: bool) -> None:
    """Keep `per_class` images of each class. The draw follows their names, so a larger one holds a smaller."""
    options, pools = listing.options, defaultdict(set)
    if not options.per_class:
        return
    for photo in listing.photos:
        pools[photo.label, photo.split if by_split else None].add(photo.path)

    def draw_key(path: Path) -> tuple[bool, bytes]:
        return not path.exists(), hashlib.sha256(ascii((options.seed, listing.name(path))).encode()).digest()

    drawn = {path for pool in pools.values() for path in sorted(pool, key=draw_key)[: options.per_class]}
    for photo in listing.photos:
        if photo.path not in drawn:
            listing.leave_out(photo.path, f"because of {options.spelled('per_class')}")
    listing.photos = [photo for photo in listing.photos if photo.path in drawn]
