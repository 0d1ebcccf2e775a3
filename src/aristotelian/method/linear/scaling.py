"""Encoders that only centre and scale."""

from collections.abc import Sequence
from typing import Self

import numpy as np
import torch
from numpy.typing import ArrayLike
from sklearn.preprocessing import StandardScaler
from sklearn.utils.validation import validate_data
from torch import Tensor

from aristotelian.method.base import Encoder
from aristotelian.method.paper.pairs import unit
from aristotelian.method.tensors import as_tensor


class Standardizer(StandardScaler, Encoder):
    """scikit-learn's `StandardScaler`, which always centres and scales."""

    def __init__(self) -> None:
        super().__init__()

    def forward(self, features: Tensor) -> Tensor:
        return (features - as_tensor(self.mean_)) / as_tensor(self.scale_)


class CentredNormalizer(Encoder):
    """Centre the features, cut them into as many equal parts as there are `lengths`, and scale each to its length."""

    def __init__(self, lengths: Sequence[float] = (1.0,)) -> None:
        self.lengths = lengths

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        self.mean_ = validate_data(self, X, dtype=np.float64).mean(axis=0)
        return self

    def forward(self, features: Tensor) -> Tensor:
        parts = (features - as_tensor(self.mean_)).chunk(len(self.lengths), 1)
        return torch.cat([length * unit(part) for length, part in zip(self.lengths, parts, strict=True)], 1)
