"""List the labelled images of a folder or table. Every command and study reads its labels through here."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from aristotelian.errors import AristotelianError, some
from aristotelian.images.files import photos_at
from aristotelian.images.labels.folders import read_folder
from aristotelian.images.labels.groups import assign_groups
from aristotelian.images.labels.listing import Labelled, Listing, counted
from aristotelian.images.labels.masks import find_masks
from aristotelian.images.labels.non_classes import drop_placeholders
from aristotelian.images.labels.options import ReadOptions, matches
from aristotelian.images.labels.packed import read_file
from aristotelian.images.labels.spelling import plain_label, settled_labels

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
    listing = Listing(source if source.is_dir() else source.parent, options or ReadOptions(), list(classes))
    if label is not None:
        listing.photos = _of_one_class(source, label, listing)
    else:
        listing.photos = read_folder(listing) if source.is_dir() else read_file(source, listing)
        if pattern := listing.options.label_pattern:
            _label_by_pattern(pattern, listing)
        drop_placeholders(listing)
    if (
        source.is_dir()
        and not listing.packed
        and (masks := find_masks([photo.path for photo in listing.photos], listing))
    ):
        listing.doubts.append(masks)
    _check_globs(listing)
    _select_splits(listing, use)
    _settle_labels(listing)
    assign_groups(listing)
    _refuse_faults(source, listing)
    _draw_per_class(listing, by_split=use == "all")
    return listing


def _of_one_class(source: Path, label: str, listing: Listing) -> list[Labelled]:
    if not plain_label(label):
        raise AristotelianError("--label is empty. Give it the name of the class.")
    if listing.options.columns or listing.options.label_pattern:
        raise AristotelianError("--label gives every image one class, so no column applies, nor a pattern. Remove one.")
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


def _label_by_pattern(pattern: str, listing: Listing) -> None:
    found = [photo._replace(label=listing.search(pattern, photo.path) or "") for photo in listing.photos]
    listing.photos = [photo for photo in found if plain_label(photo.label)]
    if missed := [listing.name(photo.path) for photo in found if not plain_label(photo.label)]:
        options = listing.options
        listing.faults.append(
            f"{options.spelled('label_pattern')} finds no label for {counted(len(missed), 'image')}: "
            f"{some(missed, 3)}. Make it match every path, or leave those out with {options.spelled('exclude')}."
        )


def _settle_labels(listing: Listing) -> None:
    labels, faults = settled_labels([photo.label for photo in listing.photos], listing.classes, listing.options)
    listing.photos = [photo._replace(label=label) for photo, label in zip(listing.photos, labels, strict=True)]
    listing.faults += faults


def _refuse_faults(source: Path, listing: Listing) -> None:
    """Raise if there is a fault, or if the layout is ambiguous and `--include '*'` was not given."""
    options, faults = listing.options, listing.faults
    if not options.as_they_are:
        override = f"If they are right as they are, add {options.spelled('include', '*')}."
        faults += [f"{doubt} {override}" for doubt in dict.fromkeys(listing.doubts)]
    if not (faults or listing.photos):
        problem = f"{source} has no labelled images to use. It needs a folder for each class, or a table of labels."
        raise AristotelianError("\n".join([problem, *listing.notes]))
    if not faults:
        return
    absent = [
        listing.name(photo.path)
        for photo in listing.photos
        if not (photo.path in listing.packed or photo.path.exists())
    ]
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
