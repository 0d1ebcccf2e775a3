"""What happens to an image before a backbone sees it."""

import numpy as np
from PIL import Image, ImageOps

from aristotelian.errors import AristotelianError

_MOST_ASPECT_RATIO = 32


def square(image: Image.Image | np.ndarray, size: int) -> np.ndarray:
    """Resize the shorter side to `size` (bicubic) and crop the centre. Returns RGB, uint8 (size, size, 3)."""
    image = _as_rgb(image)
    shorter = min(image.size)
    if (
        max(image.size) > _MOST_ASPECT_RATIO * shorter
    ):  # Or a sliver would be enlarged to gigabytes before it was cropped.
        image = ImageOps.crop(image, tuple(max(0, side - _MOST_ASPECT_RATIO * shorter) // 2 for side in image.size))
    width, height = (side * size // shorter for side in image.size)
    left, top = (width - size) // 2, (height - size) // 2
    resized = image.resize((width, height), Image.Resampling.BICUBIC)
    return np.asarray(resized.crop((left, top, left + size, top + size)))


def _as_rgb(image: object) -> Image.Image:
    if isinstance(image, np.ndarray):
        if image.dtype != np.uint8 or image.shape[2:] != (3,) or not image.size:
            raise AristotelianError(
                f"An image is a {image.dtype} array of shape {image.shape}. Pass a list of PIL images, or "
                "uint8 pixels of shape (N, H, W, 3)."
            )
        return Image.fromarray(np.ascontiguousarray(image))
    if not isinstance(image, Image.Image):
        raise AristotelianError(
            f"An image is of type {type(image).__name__}. Pass a list of PIL images, or uint8 pixels of shape "
            "(N, H, W, 3)."
        )
    if image.mode.startswith(("I", "F")):
        # Pillow would clip these to white.
        raise AristotelianError(f"An image has more than 8 bits a channel ({image.mode}). Scale it to 8 first.")
    return image.convert("RGB")
