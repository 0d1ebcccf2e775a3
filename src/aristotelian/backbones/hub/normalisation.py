"""How an image processor of transformers scales pixels, read from its settings."""

from collections.abc import Sequence
from typing import Any

import numpy as np

# The mean and the SD of each colour channel, for pixels that run from 0 to 1.
Normalisation = tuple[Sequence[float], Sequence[float]]

# Each makes the processor do more to a pixel than shift and scale it, or bring code of its own.
UNFOLLOWED = ("auto_map", "do_color_quantize", "do_flip_channel_order", "include_top", "rescale_offset")


def normalisation_of(settings: dict[str, Any]) -> Normalisation:
    """Give the mean and SD that do the work of both the processor's rescaling and its normalising."""
    if settings.get("do_normalize") is False:
        settings = settings | {"image_mean": 0, "image_std": 1}
    if settings.get("image_mean") is None or settings.get("image_std") is None:
        raise ValueError("its image processor's settings lack image_mean or image_std")
    mean, std = (np.broadcast_to(settings[name], 3) / white_of(settings) for name in ("image_mean", "image_std"))
    return mean.tolist(), std.tolist()


def white_of(settings: dict[str, Any]) -> float:
    """Give the value that the processor rescales 255 to, which is nearly always 1."""
    factor = 1 if settings.get("do_rescale") is False else settings.get("rescale_factor") or 1 / 255
    return round(255.0 * factor, 6)
