"""Scale samples of more than 8 bits to the 8 that a backbone takes."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from PIL import Image

from aristotelian.errors import AristotelianError

MOST_PIXELS = 150_000_000
_WHITES = (255, 1023, 4095, 16383, 65535)
# Filters push floats a little past black and white.
_OVERSHOOT = 0.25
# Floats that stay below this were never meant to reach 255.
_DIM = 32
# An image whose range is more than this many times a dataset's comes from another kind of camera.
OTHER_CAMERA_RATIO = 5


class Unreadable(AristotelianError):
    """An image that cannot be read. The message gives only the reason, so the caller adds the file's name."""


class Range(NamedTuple):
    """The values that become black and white, for samples of one `kind`: "integer" or "float"."""

    kind: str
    black: float
    white: float

    @property
    def width(self) -> float:
        return self.white - self.black

    def __str__(self) -> str:
        return f"{self.black:,g} is black and {self.white:,g} is white"


@dataclass
class Scale:
    """How one image is scaled: by the `shared` range for its kind of sample, or by its own if there is none.

    Reading a deep image sets `own`, from which `shared_ranges` finds a dataset's scale.
    """

    shared: tuple[Range, ...] = ()
    own: Range | None = None

    def choose(self, own: Range) -> Range:
        """Give the shared range, unless the image clearly comes from another kind of source."""
        self.own = own
        shared = next((each for each in self.shared if each.kind == own.kind), own)
        # Floats run to 1 or to 255 by convention, and not because one image is darker than another.
        other_convention = own == ("float", 0, 1) and shared.white >= 255
        return own if other_convention or own.width > OTHER_CAMERA_RATIO * shared.width else shared


def shared_ranges(ranges: Iterable[Range | None]) -> tuple[Range, ...]:
    """Give the range that holds all the images' own, for each kind of sample. Integers up to 255 need none."""
    deep = {each for each in ranges if each and each != ("integer", 0, 255)}
    by_kind = {kind: [each for each in deep if each.kind == kind] for kind in sorted({each.kind for each in deep})}
    return tuple(
        Range(kind, min(each.black for each in own), max(each.white for each in own)) for kind, own in by_kind.items()
    )


def from_samples(samples: np.ndarray, scale: Scale | None = None) -> Image.Image:
    """Turn an (H, W) or (H, W, C) array of any depth into an 8-bit image."""
    if (
        not samples.size
        or samples.ndim not in (2, 3)
        or not 1 <= np.atleast_3d(samples).shape[2] <= 4
        or samples.dtype.kind not in "buif"
    ):
        raise Unreadable(f"it holds {samples.dtype} of shape {samples.shape}, which is neither grey nor RGB")
    samples = np.atleast_3d(samples)
    # Alpha is scaled apart, since it is 65,535 even where the colours have 12 bits.
    colours, *alpha = np.split(samples, [-1], 2) if samples.shape[2] in (2, 4) else [samples]
    pixels = np.concatenate([eight_bits(colours, scale), *map(eight_bits, alpha)], 2)
    return Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels)


def eight_bits(samples: np.ndarray, scale: Scale | None = None) -> np.ndarray:
    """Scale samples to uint8. Those that are masked, NaN or infinite are black, and set no range."""
    if samples.dtype == np.uint8:
        return np.ma.filled(samples, 0)
    values = np.ma.filled(samples.astype(np.float32), np.nan)
    if not (known := np.isfinite(values)).any():
        return np.zeros(samples.shape, np.uint8)
    own = _own_range(values[known], floats=samples.dtype.kind in "fb")
    _, black, white = scale.choose(own) if scale and samples.dtype != bool else own
    values -= black
    values[~known] = 0
    values *= 255 / (white - black or 1)
    return values.clip(0, 255, out=values).round(out=values).astype(np.uint8)


def _own_range(values: np.ndarray, floats: bool) -> Range:
    """Find the values that are black and white in an image on its own.

    White is the first of `_WHITES` that holds the brightest sample. For floats, 1 is tried first. Samples that no such
    range holds, such as a CT scan's negative ones, run from their minimum to their maximum.
    """
    whites: tuple[float, ...]
    whites, slack = ((1, *_WHITES), _OVERSHOOT) if floats else (_WHITES, 0)
    least, most = float(values.min()), float(values.max())
    if floats:  # A few hot pixels must not darken the rest.
        most = float(np.quantile(values, 0.999, method="higher"))
        whites = (1, most) if most < _DIM else whites
    ranges = [(0.0, white) for white in whites if -slack * white <= least and most <= (1 + slack) * white]
    black, white = ranges[0] if ranges and least >= -slack * most else (least, most)
    return Range("float" if floats else "integer", black, white)


def check_size(width: int, height: int) -> None:
    if not width * height:
        raise Unreadable("it has no pixels")
    if width * height > MOST_PIXELS:
        raise Unreadable(f"it has {width:,} by {height:,} pixels, more than the limit of {MOST_PIXELS:,}")


def check_single(images: int) -> None:
    if images > 1:
        raise Unreadable(f"it is a stack of {images} images, and each needs a file of its own")
