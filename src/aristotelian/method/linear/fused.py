"""Closed-form ridge regression on several layers or poolings at once."""

from typing import Self

import numpy as np
import torch
from numpy.typing import ArrayLike
from sklearn.utils.class_weight import compute_sample_weight
from torch import Tensor

from aristotelian.method.base import Classifier
from aristotelian.method.parameters import BOOLEAN, POSITIVE, check_parameters
from aristotelian.method.tensors import as_tensor

PENALTIES = np.logspace(-4, 1, 11)


class FusedRidge(Classifier):
    """Kernel ridge regression onto one-hot labels, for the features of many layers laid side by side, (N, D).

    Every dimension is standardised, so that no layer dominates. The penalty is the one with the least
    leave-one-out squared error, which one eigendecomposition gives for all of them. It takes N² memory and N³ time.

    Parameters
    ----------
    gamma : float
        The kernel is exp(-gamma * m), where m is the mean squared difference of the standardised features.
    balanced : bool
        Whether every class weighs the same, in place of every example.

    Attributes
    ----------
    classes_ : (C,) array
    penalty_ : float
    mean_, scale_ : (D,) arrays
    examples_ : (N, D) array, standardised
    dual_ : (N, C) array
    """

    def __init__(self, gamma: float = 0.125, balanced: bool = False) -> None:
        self.gamma = gamma
        self.balanced = balanced

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        check_parameters(self, gamma=POSITIVE, balanced=BOOLEAN)
        features, numbers = self._validated(X, y, order="C", copy=True)
        self.mean_ = features.mean(axis=0)
        spreads = np.where(np.ptp(features, axis=0) > 0, features.std(axis=0), 1)
        self.scale_ = spreads * np.sqrt(features.shape[1] / self.gamma)
        features -= self.mean_
        features /= self.scale_
        self.examples_ = features
        weights = compute_sample_weight("balanced" if self.balanced else None, numbers)
        gram = _kernel(as_tensor(features), as_tensor(features))
        self.penalty_, dual = _solve(gram, as_tensor(np.eye(len(self.classes_))[numbers]), as_tensor(weights))
        self.dual_ = dual.numpy()
        return self

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """Give (Q, C) scores, or with two classes the second one's score minus the first one's, (Q,)."""
        scores = self.scores(X)
        return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores

    def forward(self, features: Tensor) -> Tensor:
        mean, scale, examples, dual = map(as_tensor, (self.mean_, self.scale_, self.examples_, self.dual_))
        return _kernel((features - mean) / scale, examples) @ dual


def _kernel(queries: Tensor, examples: Tensor) -> Tensor:
    """Compute the (Q, N) RBF kernel of vectors that are already scaled by gamma.

    They are centred, so expanding the square loses no precision, and it needs no copy of them.
    """
    across, down = (torch.linalg.vector_norm(vectors, dim=1).square() for vectors in (examples, queries))
    return (queries @ examples.mT).mul_(2).sub_(across).sub_(down[:, None]).exp_()


def _solve(gram: Tensor, targets: Tensor, weights: Tensor) -> tuple[float, Tensor]:
    """Find the penalty with the least leave-one-out error, and its (N, C) coefficients.

    With G the inverse of the penalised kernel, an example's leave-one-out residual is its coefficient over its entry
    on G's diagonal.
    """
    roots = weights.sqrt()[:, None]
    values, vectors = torch.linalg.eigh(roots * gram * roots.mT)
    rotated, squares = vectors.mT @ (roots * targets), vectors.square()
    inverses = 1 / (values[:, None] + as_tensor(PENALTIES)[:, None, None])
    duals = vectors @ (inverses * rotated)
    best = int((duals / (squares @ inverses)).square().sum((1, 2)).argmin())
    return float(PENALTIES[best]), roots * duals[best]
