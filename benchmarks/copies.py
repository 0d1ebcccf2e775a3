"""The copies that `images/copies.py` finds, and the new images that it takes for copies: `make bench-copies`.

None of these sets played a part in choosing its limits. The new images come from the same set as the known ones, so a
duplicate that the set itself has counts as a mistake. HAM10000 gives one image of each lesion.
"""

import io
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from measuring import folders_parser, publish
from PIL import Image
from tasks import Images, loaders

from aristotelian.classifier.evaluation import seen
from aristotelian.classifier.inputs.resizing import to_square
from aristotelian.classifier.model.thumbnails import make_thumbnail
from aristotelian.images.copies import copies_among
from aristotelian.images.decoding.photos import as_photo, read_photo

KNOWN, NEW, COPIED = 2000, 500, 200
# Each kind of copy's scale, and its JPEG quality if it is compressed again.
KINDS = {
    "jpeg90": (1, 90),
    "jpeg60": (1, 60),
    "half": (0.5, None),
    "double": (2, None),
    "half_jpeg60": (0.5, 60),
    "double_jpeg60": (2, 60),
}


def copy_of(photo: Image.Image, scale: float, quality: int | None) -> Image.Image:
    resized = photo.resize((round(scale * photo.width), round(scale * photo.height)), Image.Resampling.BICUBIC)
    if quality is None:
        return resized
    resized.save(buffer := io.BytesIO(), "JPEG", quality=quality)
    return Image.open(buffer)


def fingerprints(photos: Iterator[Image.Image]) -> np.ndarray:
    """Do as `evaluate` does for a model with the default settings."""
    return seen.fingerprints(make_thumbnail(to_square(photo, 224, "stretch")) for photo in photos)


def row_of(name: str, images: Images) -> dict:
    """Each share is in percent."""

    def photos(rows: np.ndarray) -> Iterator[Image.Image]:
        return map(as_photo, images.read(rows))

    order = np.random.RandomState(0).permutation(len(images.labels))
    new, rows = order[:NEW], order[NEW : NEW + KNOWN]
    known = fingerprints(photos(rows))
    row = {"set": name, "known": len(known), "new": len(new), "copied": COPIED}
    row["new_taken_for_copies"] = 100 * np.mean(copies_among(fingerprints(photos(new)), known) >= 0)
    originals = list(photos(rows[:COPIED]))
    for kind, (scale, quality) in KINDS.items():
        found = copies_among(fingerprints(copy_of(photo, scale, quality) for photo in originals), known)
        row[kind] = 100 * np.mean(found >= 0)
    return row | {"copies_found": np.mean([row[kind] for kind in KINDS])}


def all_below(folder: Path) -> Images:
    paths = sorted(folder.rglob("*.jpg"))
    return Images(np.array([path.parent.name for path in paths]), lambda rows: (read_photo(paths[row]) for row in rows))


def main() -> None:
    folders = folders_parser(__doc__).parse_args().folders
    load = loaders("test", folders)
    sets = {name: load[name]() for name in ("HAM10000", "EuroSAT", "PneumoniaMNIST")}
    sets |= {"blood cells": all_below(folders / "blood"), "Flowers-102": all_below(folders / "flowers")}
    publish("copies", pd.DataFrame([row_of(name, images) for name, images in sets.items()]).round(1))


if __name__ == "__main__":
    main()
