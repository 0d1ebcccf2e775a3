"""What the linear classifiers share."""

from collections.abc import Sequence

import numpy as np
from torch import Tensor

from aristotelian.method.base import Classifier
from aristotelian.method.tensors import as_tensor


class LinearClassifier(Classifier):
    """A classifier whose scores are `(x - centre_) @ weights_ + bias_`, with shapes (D,), (D, C) and (C,)."""

    centre_: np.ndarray
    weights_: np.ndarray
    bias_: np.ndarray

    def forward(self, features: Tensor) -> Tensor:
        return (features - as_tensor(self.centre_)) @ as_tensor(self.weights_) + as_tensor(self.bias_)

    def _set_weights(self, weights: np.ndarray, centre: np.ndarray | float = 0, bias: np.ndarray | float = 0) -> None:
        self.weights_ = weights
        self.centre_, self.bias_ = np.zeros(weights.shape[0]) + centre, np.zeros(weights.shape[1]) + bias


def balanced_scaling(
    features: np.ndarray, numbers: np.ndarray, widths: Sequence[int] | None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Find the centre and scale, each (D,), that give the examples a mean squared length of 1.

    Every class weighs the same, and so does every column, whose `widths` add up to D. The third result is each
    example's weight, (N,), and these add up to 1.
    """
    sizes, widths = np.bincount(numbers), widths or [features.shape[1]]
    shares = 1 / (sizes[numbers] * len(sizes))
    centre = shares @ features
    variances = np.add.reduceat(shares @ np.square(features - centre), np.cumsum([0, *widths[:-1]]))
    spreads = np.sqrt(len(widths) * variances)
    return centre, np.repeat(np.where(spreads > 0, spreads, 1), widths), shares
