"""FC100 as Sun et al. (2019) distribute it with Meta-Transfer Learning, which is the source that the paper cites.

We have no copy of their archives. `reconstruct` follows a recipe that gives the archives' published sizes: what OpenCV
writes when it is handed an RGB array, enlarged to 84 px by `INTER_AREA`.
"""

import io
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from aristotelian.datasets.readers import cifar100
from aristotelian.datasets.store import Sample

_SIDE = 84
# 672 is a multiple of both 32 and 84, so repeating pixels up to it and averaging them down weighs each by its area.
_COMMON_SIDE = 672


def reconstruct(files: Sequence[Path], classes: Sequence[Mapping[str, str]]) -> Iterator[Sample]:
    """Yield CIFAR-100's images as the archives probably hold them."""
    for split, label, pixels in cifar100.read(files, classes):
        yield Sample(split, label, np.asarray(Image.open(io.BytesIO(encode(pixels)))))


def encode(pixels: np.ndarray) -> bytes:
    """Encode a (32, 32, 3) image as a JPEG of 84 px, with red and blue swapped, of quality 95 at 4:2:0."""
    enlarged = Image.fromarray(pixels[..., ::-1]).resize((_COMMON_SIDE, _COMMON_SIDE), Image.Resampling.NEAREST)
    jpeg = io.BytesIO()
    enlarged.reduce(_COMMON_SIDE // _SIDE).save(jpeg, "JPEG", quality=95, subsampling=2)
    return jpeg.getvalue()
