"""Read the images that a command was given, and tell the user of every file that is left out."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from aristotelian.classifier.csv_files import from_text
from aristotelian.classifier.inputs.pictures import UnreadableImages, read_pictures
from aristotelian.classifier.inputs.training_set import TrainingSet, read_training_set
from aristotelian.classifier.model.backbone_config import BackboneConfig
from aristotelian.classifier.model.examples import Examples, Picture
from aristotelian.errors import AristotelianError, some
from aristotelian.images.files import photos_at
from aristotelian.images.labels.labelled import list_labelled
from aristotelian.images.labels.listing import Listing
from aristotelian.images.labels.options import ReadOptions

_CURES = "add --skip-unreadable", "add --skip-conflicts"


def labelled_images(source: Path, options: ReadOptions, **how: Any) -> Listing:
    """Call `list_labelled`, which documents `how`, and print its notes."""
    listing = list_labelled(source, options, **how)
    tell(listing.notes)
    if source.is_file() and (classes := how.get("classes")):
        # Our own pages and tables put an apostrophe before a label that looks like a formula.
        listing.photos = [
            each if each.label in classes else each._replace(label=from_text(each.label)) for each in listing.photos
        ]
    return listing


def training_set(
    listing: Listing, config: BackboneConfig, known: Examples | None = None, keep_scale: bool = False
) -> TrainingSet:
    """Decode the listed images. It refuses to lose a whole class."""
    options, images = listing.options, [(photo.path, photo.label) for photo in listing.photos]
    groups = [photo.group for photo in listing.photos]
    found = read_training_set(
        images, config, known, options.skip_unreadable, options.skip_conflicts, _CURES, groups, keep_scale
    )
    tell(found.notes)
    kept = {picture.label for picture in found.pictures} | set(known.labels.tolist() if known else ())
    if lost := sorted({label for _, label in images} - kept):
        raise AristotelianError(
            f"No image of the class {some(list(map(repr, lost)))} can be read and used. Add some, or remove it."
        )
    if not found.pictures:
        raise AristotelianError("None of the images can be read and used.")
    return found


def unlabelled_images(
    places: Sequence[Path], config: BackboneConfig, skip_unreadable: bool, keep_scale: bool = False
) -> TrainingSet:
    """Decode the images at these files and folders, and say which other files are there."""
    listing = Listing(Path())
    images = [(path, None) for path in photos_at(places, listing)]
    tell(listing.notes)
    found = read_training_set(images, config, skip_unreadable=skip_unreadable, cures=_CURES, keep_scale=keep_scale)
    tell(found.notes)
    if not found.pictures:
        raise AristotelianError("None of the images can be read.")
    return found


def count_photos(places: Sequence[Path]) -> int:
    """Count the images at these files and folders, and say which other files are there."""
    listing = Listing(Path())
    count = sum(1 for _ in photos_at(places, listing))
    tell(listing.notes)
    return count


def pictures_of(images: Iterable[tuple[Path, Any]], config: BackboneConfig, skip_unreadable: bool) -> Iterator[Picture]:
    """Decode images one at a time, as a fitted model sees them."""
    skipped: list[str] | None = [] if skip_unreadable else None
    try:
        yield from read_pictures(images, config, skipped)
    except UnreadableImages as error:
        raise AristotelianError(f"{error}\nTo go on without them, add --skip-unreadable.") from error
    tell(f"Skipped {fault}" for fault in skipped or ())


def tell(lines: Iterable[str]) -> None:
    for line in lines:
        print(line, file=sys.stderr)
