"""Alter a picture as another camera might: in its lighting, its compression or its focus."""

import io

import numpy as np
from PIL import Image, ImageFilter

# The images of a fit that get copies, at most. A camera changes all images alike, so a few show how.
MOST_ALTERED = 64
COPIES = 3


def altered_copies(pixels: np.ndarray, digest: int) -> np.ndarray:
    """Give `COPIES` copies of a uint8 (S, S, 3) picture. Its `digest` seeds the strength of each change."""
    random = np.random.RandomState(digest % 2**32)
    return np.stack([alter(pixels, random) for alter in (_relit, _compressed, _blurred)])


def as_small_jpeg(pixels: np.ndarray, scale: float, quality: int) -> np.ndarray:
    """Shrink a square picture, pass it through JPEG, and enlarge it again."""
    side, file = len(pixels), io.BytesIO()
    small = max(1, round(scale * side))
    Image.fromarray(pixels).resize((small, small), Image.Resampling.BICUBIC).save(file, "JPEG", quality=quality)
    return np.asarray(Image.open(file).resize((side, side), Image.Resampling.BICUBIC))


def _relit(pixels: np.ndarray, random: np.random.RandomState) -> np.ndarray:
    """Change the exposure, and a little the white balance and the gamma. Brightening clips, so it is kept slight."""
    exposure = random.choice([-1, -1, 0.6]) * random.uniform(0.25, 0.65)
    gains, gamma = np.exp(exposure + random.normal(0, 0.04, 3)), np.exp(random.uniform(-0.2, 0.2))
    return (255 * (pixels / 255) ** gamma * gains).clip(0, 255).round().astype(np.uint8)


def _compressed(pixels: np.ndarray, random: np.random.RandomState) -> np.ndarray:
    return as_small_jpeg(pixels, random.uniform(0.35, 0.9), random.randint(30, 90))


def _blurred(pixels: np.ndarray, random: np.random.RandomState) -> np.ndarray:
    radius = random.uniform(0.6, 2) * len(pixels) / 224
    return np.asarray(Image.fromarray(pixels).filter(ImageFilter.GaussianBlur(radius)))
