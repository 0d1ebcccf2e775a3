"""Convert a picture from its embedded colour profile to sRGB, in which the backbones were trained."""

import io
from functools import lru_cache
from itertools import product

import numpy as np
from PIL import Image, ImageCms

# The many profiles that are called sRGB differ from each other by up to this many levels.
_ROUNDING = 2


def in_srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    """Give the RGB colours of an 8-bit image, without its alpha."""
    transform = conversion(profile, image.mode)
    return transform.apply(image.convert(transform.input_mode)) if transform else image.convert("RGB")


@lru_cache(maxsize=16)
def conversion(profile: bytes | None, mode: str) -> ImageCms.ImageCmsTransform | None:
    """Build the transform to sRGB, or give None if the profile is sRGB, is damaged or is for another mode."""
    if not profile:
        return None
    mode = mode if mode == "CMYK" else "L" if Image.getmodebase(mode) == "L" else "RGB"
    try:
        transform = ImageCms.buildTransform(io.BytesIO(profile), ImageCms.createProfile("sRGB"), mode, "RGB")
    except ImageCms.PyCMSError:  # Viewers ignore such a profile too.
        return None
    chart = Image.fromarray(np.array([list(product(range(0, 256, 17), repeat=3))], np.uint8)).convert(mode)
    change = np.asarray(transform.apply(chart), int) - np.asarray(chart.convert("RGB"))
    return transform if np.abs(change).max() > _ROUNDING else None
