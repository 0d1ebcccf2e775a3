"""The bridge from the estimators' NumPy arrays to the tensor functions."""

import numpy as np
import torch
from torch import Tensor


def as_tensor(array: np.ndarray) -> Tensor:
    """Convert to a float64 tensor. In float32, near ties between distances would fall differently on each machine."""
    return torch.from_numpy(np.require(array, np.float64, ["C_CONTIGUOUS", "WRITEABLE"]))
