"""The ways in which a camera is changed, to develop a method and to test it.

The first two of each are like the copies that `informed` learns from, and the others are not.
"""

import io

import numpy as np
from PIL import Image, ImageFilter
from scipy.ndimage import uniform_filter1d

from aristotelian.images.altered import as_small_jpeg


def dimmed(pixels: np.ndarray) -> np.ndarray:
    return _lit(pixels, 0.6)


def saved_smaller(pixels: np.ndarray) -> np.ndarray:
    return as_small_jpeg(pixels, 160 / 224, 75)


def shadowed(pixels: np.ndarray) -> np.ndarray:
    return _lit(pixels, np.linspace(0.45, 1, len(pixels))[:, None])


def denoised(pixels: np.ndarray) -> np.ndarray:
    return np.asarray(Image.fromarray(pixels).filter(ImageFilter.MedianFilter(5)))


def in_48_colours(pixels: np.ndarray) -> np.ndarray:
    return np.asarray(Image.fromarray(pixels).quantize(48).convert("RGB"))


def vignetted(pixels: np.ndarray) -> np.ndarray:
    squares = np.linspace(-1, 1, len(pixels)) ** 2
    return _lit(pixels, 1 - 0.3 * (squares + squares[:, None])[..., None])


def shaken(pixels: np.ndarray) -> np.ndarray:
    return uniform_filter1d(pixels, 7, axis=1)


def as_webp(pixels: np.ndarray) -> np.ndarray:
    Image.fromarray(pixels).save(file := io.BytesIO(), "WEBP", quality=20)
    return np.asarray(Image.open(file))


def _lit(pixels: np.ndarray, light: np.ndarray | float) -> np.ndarray:
    return (pixels * light).round().astype(np.uint8)


ALTERATIONS = {
    "development": (dimmed, saved_smaller, shadowed, denoised, in_48_colours),
    "test": (dimmed, saved_smaller, vignetted, shaken, as_webp),
}
