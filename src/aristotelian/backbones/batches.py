"""Resize and turn a batch of pixels, on any device."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional


def square_batch(pixels: Tensor, size: int) -> Tensor:
    """Apply `square` to uint8 (B, H, W, 3) on any device. It agrees with Pillow but for a rare grey level."""
    shorter = min(pixels.shape[1:3])
    height, width = (side * size // shorter for side in pixels.shape[1:3])
    if shorter != size:
        planes = pixels.permute(0, 3, 1, 2).float()
        for shape in ((pixels.shape[1], width), (height, width)):
            planes = (
                functional.interpolate(planes, shape, mode="bicubic", antialias=True).add_(0.5).floor_().clamp_(0, 255)
            )
        pixels = planes.permute(0, 2, 3, 1).byte()
    return pixels.narrow(1, (height - size) // 2, size).narrow(2, (width - size) // 2, size).contiguous()


def dihedral(squares: Tensor, views: np.ndarray) -> Tensor:
    """Turn each of (B, S, S, 3) to its view in D4: `view % 4` quarter turns, then a mirror for views 4 to 7."""
    viewed = squares.clone() if views.any() else squares
    for view in np.unique(views[views > 0]):
        rows = torch.from_numpy(np.flatnonzero(views == view))
        turned = squares[rows].rot90(view % 4, (1, 2))
        viewed[rows] = turned.flip(2) if view >= 4 else turned
    return viewed
