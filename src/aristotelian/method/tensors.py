"""The bridge from the estimators' NumPy arrays to the tensor functions."""

import numpy as np
import torch
from torch import Tensor


def as_tensor(array: np.ndarray) -> Tensor:
    """float64, because near-ties between distances would otherwise fall differently on each machine."""
    return torch.from_numpy(np.require(array, np.float64, ["C_CONTIGUOUS", "WRITEABLE"]))
