"""Notice segmentation masks that lie among the images of class folders."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from aristotelian.errors import some
from aristotelian.images.decoding.bit_depth import Unreadable
from aristotelian.images.decoding.photos import read_photo
from aristotelian.images.labels.listing import Listing, counted
from aristotelian.images.labels.options import matches

_WORDS = r"masks?|seg|segmentations?|gt|ground_?truth|labels?|annotations?|trimaps?"
_IN_NAME = re.compile(rf"(?:[-_. ](?:{_WORDS})(?=[-_ ]?\d*$)|^(?:{_WORDS})[-_])", re.IGNORECASE)
_AS_FOLDER = re.compile(_WORDS, re.IGNORECASE)
_SAMPLE = 7
# In a mask, this many colours cover this share of the pixels.
_COLOURS, _SHARE = 8, 0.95


def find_masks(paths: Sequence[Path], listing: Listing) -> str | None:
    """Describe the masks, if there are any, and the option that leaves them out.

    Masks are files that are named after other images and, unlike those, have only a few colours.
    """
    options = listing.options
    for glob in dict.fromkeys(_suspect_globs(paths, listing)):
        masks = [path for path in paths if matches(listing.name(path), glob)]
        rest = sorted(set(paths) - set(masks))
        if rest and _mostly_flat(masks) and not _mostly_flat(rest):
            suffixes = {path.suffix for path in rest}
            by_suffix = len(suffixes) == 1 and rest[0].suffix and glob == f"*{masks[0].suffix}" and not options.include
            cure = options.spelled("include", f"*{rest[0].suffix}") if by_suffix else options.spelled("exclude", glob)
            names = some(list(map(listing.name, masks)), 3)
            return f"These look like masks ({counted(len(masks), 'file')}): {names}. To leave them out, add {cure}."
    return None


def _suspect_globs(paths: Sequence[Path], listing: Listing) -> Iterator[str]:
    """Yield a glob for each way in which files are named after others: by a word, by a folder or by a suffix."""
    by_stem = defaultdict(list)
    for path in paths:
        by_stem[path.stem].append(path)
    for stem, alike in by_stem.items():
        if word := _IN_NAME.search(stem):
            if word.start() and stem[: word.start()] in by_stem:
                yield f"*{word[0]}*"
            elif not word.start() and stem[word.end() :] in by_stem:
                yield f"{word[0]}*"
        if len(alike) > 1:
            for path in alike:
                yield from (f"*/{name}/*" for name in listing.name(path).split("/")[:-1] if _AS_FOLDER.fullmatch(name))
            if len({path.suffix for path in alike}) > 1 and len({path.parent for path in alike}) < len(alike):
                yield from (f"*{path.suffix}" for path in alike if path.suffix)


def _mostly_flat(paths: list[Path]) -> bool:
    sample = paths[:: max(1, len(paths) // _SAMPLE)][:_SAMPLE]
    return 2 * sum(map(_is_flat, sample)) > len(sample)


def _is_flat(path: Path) -> bool:
    try:
        pixels = np.asarray(read_photo(path).resize((64, 64), Image.Resampling.NEAREST))
    except Unreadable:
        return False
    counts = np.unique(pixels.reshape(-1, 3), axis=0, return_counts=True)[1]
    return bool(np.sort(counts)[-_COLOURS:].sum() >= _SHARE * counts.sum())
