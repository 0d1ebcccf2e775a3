"""Bring a picture of any shape to the square that a backbone takes."""

from collections.abc import Collection

import numpy as np
from PIL import Image

from aristotelian.backbones.preprocessing import square
from aristotelian.images.labels.listing import counted

# For each way, its exact rule for whoever prepares the input of an exported model.
RESIZE_RULES = {
    "crop": "Resize each side to floor(side * {size} / shorter side), and keep the {size} pixels that start at "
    "floor((new side - {size}) / 2).",
    "pad": "Resize each side to max(1, floor(side * {size} / longer side)), and lay it on a black square of {size}, "
    "at floor(({size} - new side) / 2).",
    "stretch": "Resize both sides to {size}.",
}
# A crop cuts a quarter off a photo of 4 by 3, which seldom matters, and a third off one of 3 by 2.
_LARGE_LOSS = 0.3


def to_square(image: Image.Image, size: int, resize: str) -> np.ndarray:
    """Turn an RGB image into uint8 (size, size, 3). A square image comes out the same in all three ways."""
    if resize == "crop":
        return square(image, size)
    if resize == "stretch":
        return np.asarray(image.resize((size, size), Image.Resampling.BICUBIC))
    width, height = (max(1, side * size // max(image.size)) for side in image.size)
    canvas = Image.new("RGB", (size, size))
    canvas.paste(image.resize((width, height), Image.Resampling.BICUBIC), ((size - width) // 2, (size - height) // 2))
    return np.asarray(canvas)


def resize_rule(size: int, resize: str) -> str:
    """Describe exactly how a picture is made square, for the user of an exported model."""
    return f"{RESIZE_RULES[resize].format(size=size)} Use Pillow's bicubic filter, on upright 8-bit RGB."


def crop_warnings(shapes: Collection[tuple[int, int]]) -> list[str]:
    """Warn if the central square leaves out much of any of the pictures with these widths and heights."""
    losses = [loss for shape in shapes if (loss := 1 - min(shape) / max(shape)) > _LARGE_LOSS]
    if not losses:
        return []
    return [
        f"Warning: The central crop cuts up to {max(losses):.0%} off the picture, and over {_LARGE_LOSS:.0%} off "
        f"{counted(len(losses), 'image')} of {len(shapes):,}. To keep all of it, fit with --resize stretch or pad."
    ]
