"""Find the image files in a folder."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from aristotelian.errors import AristotelianError
from aristotelian.images.decoding.photos import looks_like_photo
from aristotelian.images.labels.listing import Listing

# A file with one of these suffixes counts as an image, so that it is reported if it cannot be read.
SUFFIXES = "jpg jpeg jpe jfif png webp tif tiff bmp gif avif jp2 pbm pgm ppm heic heif jxl dcm dng cr2 nef psd"
_SYSTEM = {"__macosx", "@eadir", "$recycle.bin", "system volume information", "__pycache__", "lost+found", "#recycle"}


def photos_at(places: Iterable[Path], listing: Listing | None = None) -> Iterator[Path]:
    """Yield each file that is named, and the images in each folder."""
    for place in places:
        if not place.exists():
            raise AristotelianError(f"There is no {place}.")
        photos = find_photos(place, listing) if place.is_dir() else iter([place])
        if not (first := next(photos, None)):
            raise AristotelianError(f"{place} has no images.")
        yield first
        yield from photos


def find_photos(folder: Path, listing: Listing | None = None) -> Iterator[Path]:
    """Yield the images at any depth, in order of name. Every other file is recorded in the `listing`."""
    for path in files_below(folder, listing):
        if is_photo(path):
            yield path
        elif listing:
            listing.leave_out(path, "in no known image format", "file")


def files_below(
    folder: Path, listing: Listing | None = None, *, skip_forbidden: bool = False, above: tuple[Path, ...] = ()
) -> Iterator[Path]:
    """Yield the files at any depth, except hidden ones and those that an operating system keeps for itself."""
    if (real := folder.resolve()) in above:
        return  # This is a link back to a folder that holds it.
    if skip_forbidden and not os.access(folder, os.R_OK | os.X_OK):
        return
    for path in children(folder, listing):
        if path.is_dir():
            yield from files_below(path, listing, skip_forbidden=skip_forbidden, above=(*above, real))
        else:
            yield path


def children(folder: Path, listing: Listing | None = None) -> Iterator[Path]:
    with os.scandir(folder) as entries:
        names = sorted(entry.name for entry in entries)
    for name in names:
        if name[0] != "." and name.lower() not in _SYSTEM:
            yield folder / name
        elif listing:
            listing.leave_out(folder / name, "that a file browser would hide", "item")


def is_photo(path: Path) -> bool:
    """Say whether a path is an image. A broken link with an image's suffix is, so that it is reported."""
    named = path.suffix[1:].lower() in SUFFIXES.split()
    if not path.is_file():
        return named and not path.exists()
    # A DICOMDIR is in the DICOM format, but it is only an index of the other files.
    return named or (path.name.upper() != "DICOMDIR" and looks_like_photo(path))
