"""Measure how each picture was taken and saved, and find the classes that differ in that from the others."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress

import numpy as np
from PIL import JpegImagePlugin
from scipy.stats import rankdata

# For each measure: how a class is called that has less of it, or more, and the least ratio that is worth a word.
_MEASURES = (("darker", "brighter", 1.3), ("smaller", "larger", 1.3), ("more compressed", "less compressed", 1.5))
UNKNOWN = (math.nan,) * len(_MEASURES)
# A class differs if this share of its pairs with other images are in one order, and that is this many SDs from chance.
_LEAST_SHARE, _LEAST_Z = 0.9, 2.5


def measure_camera(source: object, size: tuple[int, int], pixels: np.ndarray) -> tuple[float, ...]:
    """Give a picture's brightness, its side, and its fineness, which is 1 over a JPEG's mean step of quantisation."""
    step = 1.0 if isinstance(source, str | os.PathLike) else math.nan
    if isinstance(source, str | os.PathLike):
        with suppress(SyntaxError, OSError, KeyError), JpegImagePlugin.JpegImageFile(os.fspath(source)) as jpeg:
            step = max(1.0, float(np.mean(jpeg.quantization[0])))
    return float(pixels[::4, ::4].mean()), math.sqrt(size[0] * size[1]), 1 / step


def differing_classes(cameras: np.ndarray, labels: np.ndarray) -> Iterator[tuple[str, list[int]]]:
    """Yield a word such as "darker", and the classes that it is true of. `cameras` are (N, 3), and may be NaN."""
    count = labels.max() + 1
    for values, (less, more, ratio) in zip(cameras.T, _MEASURES, strict=True):
        values, known = values[~np.isnan(values)], labels[~np.isnan(values)]
        sizes = np.bincount(known, minlength=count)
        pairs = np.maximum(1, sizes * (len(known) - sizes))
        # Mann and Whitney's statistic, as its excess over a half of the pairs.
        excess = (np.bincount(known, rankdata(values), count) - sizes * (len(known) + 1) / 2) / pairs
        clear = (abs(excess) >= _LEAST_SHARE - 0.5) & (abs(excess) * np.sqrt(12 * pairs / (len(known) + 1)) > _LEAST_Z)
        medians = {
            each: (np.median(values[known == each]), np.median(values[known != each])) for each in np.flatnonzero(clear)
        }
        lower = [int(each) for each, (own, rest) in medians.items() if ratio * own < rest]
        higher = [int(each) for each, (own, rest) in medians.items() if own > ratio * rest and count > 2]
        yield from ((word, classes) for word, classes in ((less, lower), (more, higher)) if classes)
