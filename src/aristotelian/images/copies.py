"""Recognise a picture that was resized or compressed again, from its pixels alone.

Two pictures are compared by their coarse patterns of light and dark, which such copies keep, and by their colours.
A copy that was cropped, turned or recoloured is not found. `benchmarks/copies.py` measures both kinds of mistake.
"""

from collections.abc import Iterator

import numpy as np
from PIL import Image

_SIDE = 32
# The pattern has the cosine waves of up to 8 half periods across the picture, which even a copy of 14 pixels keeps.
_FREQUENCIES = np.hypot(*np.mgrid[:_SIDE, :_SIDE])
_KEPT = (_FREQUENCIES > 0) & (_FREQUENCIES <= 8)
_WAVES = np.cos(np.pi * np.outer(np.arange(_SIDE), np.arange(_SIDE) + 0.5) / _SIDE) * np.sqrt(2) / _SIDE
_WAVES[0] /= np.sqrt(2)
# Pictures of one kind, such as chest X-rays, share their slowest waves. So each is weighted by its frequency.
_WEIGHTS = _FREQUENCIES[_KEPT] / np.sqrt(np.mean(_FREQUENCIES[_KEPT] ** 2))
# Level and upright waves add nothing to a pattern's strength, since all padded pictures have them from their bars.
_SLANTED = np.outer(np.arange(_SIDE), np.arange(_SIDE))[_KEPT] > 0
_LUMA = (0.299, 0.587, 0.114)
_COLOURS = 12
FINGERPRINT_SIZE = _COLOURS + len(_WEIGHTS)

# A copy's pattern differs by a share of the two patterns' strength, and by JPEG's noise, in grey levels. Noise may not
# explain more than the last share, or all nearly flat pictures would be copies.
_SHARE, _NOISE, _MOST_SHARE = 0.25, 0.6, 0.6
# The most by which the colour of a quarter may differ: in grey levels, and as a share of the patterns' strength.
_TINT, _TINT_SHARE = 3, 0.25
# Where many pictures look alike, as from a fixed camera, a copy must also be this much nearer than the crowd.
_NEARER, _CROWD, _SMALLEST_CROWD = 0.5, 32, 8
_PAIRS_AT_ONCE = 2**22


def fingerprint(image: Image.Image | np.ndarray) -> np.ndarray:
    """Summarise a picture of any size, or its uint8 pixels, as `FINGERPRINT_SIZE` float32 numbers.

    They are the mean colour of each quarter, and then the pattern. A blurred picture can be drawn from them.
    """
    image = Image.fromarray(image) if isinstance(image, np.ndarray) else image
    small = np.asarray(image.convert("RGB").resize((_SIDE, _SIDE), Image.Resampling.LANCZOS, reducing_gap=4), float)
    colours = small.reshape(2, _SIDE // 2, 2, _SIDE // 2, 3).mean(axis=(1, 3))
    pattern = (_WAVES @ (small @ _LUMA) @ _WAVES.T)[_KEPT] * _WEIGHTS
    # Rounding leaves a flat picture no pattern at all, in place of one of rounding errors.
    return np.r_[colours.ravel(), pattern.round(4)].astype(np.float32)


def copies_among(new: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Give the row in `known` of the nearest copy of each of the `new` fingerprints, or -1 if it has none."""
    found = np.full(len(new), -1)
    for row, copies in _copies(new, known):
        found[row] = copies[0]
    return found


def copy_groups(fingerprints: np.ndarray) -> np.ndarray:
    """Number the pictures from 0 in order of appearance, so that copies, and copies of copies, share a number."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    if not (count := len(fingerprints)):
        return np.zeros(0, int)
    links = np.array([(row, copy) for row, copies in _copies(fingerprints, fingerprints) for copy in copies])
    return connected_components(coo_array((np.ones(len(links), bool), links.T), (count, count)), directed=False)[1]


def _copies(new: np.ndarray, known: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """Yield each row of `new` that has copies, with their rows in `known`, the nearest first."""
    if not (len(new) and len(known)):
        return
    new, known = np.asarray(new, np.float32), np.asarray(known, np.float32)
    # Repeats count once, so that they are no crowd.
    firsts = np.sort(np.unique(known, axis=0, return_index=True)[1])
    known = known[firsts]
    patterns = np.ascontiguousarray(known[:, _COLOURS:])
    powers = np.square(patterns).sum(axis=1)
    step = max(1, _PAIRS_AT_ONCE // len(known))
    for start in range(0, len(new), step):
        chunk = new[start : start + step, _COLOURS:]
        own_powers = np.square(chunk).sum(axis=1)
        # Each squared distance, less the new pattern's power, which is the same along a row.
        distances = (-2 * chunk) @ patterns.T
        distances += powers
        # No copy is further than this, even one with thrice the power. Most pictures have none so near.
        reach = 4 * _SHARE**2 * own_powers + _NOISE**2 - own_powers
        for row in np.flatnonzero(distances.min(axis=1) <= reach).tolist():
            near = np.flatnonzero(distances[row] <= reach[row])
            near = near[_alike(new[start + row], known[near], _crowd(distances[row] + own_powers[row]))]
            if len(near):
                nearness = np.square(known[near] - new[start + row]).sum(axis=1)
                yield start + row, firsts[near[np.argsort(nearness, kind="stable")[:_CROWD]]]


def _crowd(distances: np.ndarray) -> float:
    """Give the squared distance at which a picture has a crowd of neighbours, from its squared distance to each."""
    rank = min(_CROWD, max(_SMALLEST_CROWD, len(distances) // 2))
    return max(0, float(np.partition(distances, rank)[rank])) if len(distances) > rank else np.inf


def _alike(one: np.ndarray, others: np.ndarray, crowd: float) -> np.ndarray:
    """Say which of the `others` are copies of one fingerprint, whose crowd is at that squared distance."""
    power = (np.square(one[_COLOURS:]) + np.square(others[:, _COLOURS:]))[:, _SLANTED].sum(axis=1)
    distances = np.square(others[:, _COLOURS:] - one[_COLOURS:]).sum(axis=1)
    limit = np.minimum(_SHARE**2 * power + _NOISE**2, _MOST_SHARE**2 * power).clip(max=_NEARER**2 * crowd)
    tints = np.abs(others[:, :_COLOURS] - one[:_COLOURS]).max(axis=1)
    equal = (tints == 0) & (distances == 0)
    return equal | ((distances < limit) & (tints <= _TINT + _TINT_SHARE * np.sqrt(power)))
