"""Ridge regression onto class labels."""

from collections.abc import Sequence
from typing import Self

import numpy as np
import scipy.linalg
from numpy.typing import ArrayLike

from aristotelian.method.linear.base import LinearClassifier, balanced_scaling
from aristotelian.method.threads import threads_to_fit

# Rows whose leverages are found in one step, which bounds its memory.
_CHUNK = 2048


class BalancedRidge(LinearClassifier):
    """Ridge regression onto centred one-hot labels, on features scaled to a mean squared length of 1.

    Every class weighs the same, or a class with two examples would never be predicted. `widths` are those of the
    concatenated columns, each of which weighs the same too.
    """

    def __init__(self, widths: Sequence[int] | None = None, penalty: float = 1.0) -> None:
        self.widths = widths
        self.penalty = penalty

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        features, numbers = self._validated(X, y)
        centre, scale, shares = balanced_scaling(features, numbers, self.widths)
        targets, roots = np.eye(len(self.classes_))[numbers], np.sqrt(len(numbers) * shares)[:, None]
        with threads_to_fit(len(numbers)):
            weights = RidgeSystem(roots * (features - centre) / scale, self.penalty).solve(
                roots * (targets - shares @ targets)
            )
        self._set_weights(weights / scale[:, None], centre)
        return self


class UncentredRidge(LinearClassifier):
    """Ridge regression onto labels of 1 and -1 with no intercept, for features that are centred already."""

    def __init__(self, penalty: float = 1.0) -> None:
        self.penalty = penalty

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        features, numbers = self._validated(X, y)
        with threads_to_fit(len(numbers)):
            self._set_weights(RidgeSystem(features, self.penalty).solve(2 * np.eye(len(self.classes_))[numbers] - 1))
        return self


class RidgeSystem:
    """The normal equations of ridge regression on (N, D) `inputs`, through the smaller of the two Gram matrices.

    Products with the inputs keep their precision, and the factorisation is in float64.
    """

    def __init__(self, inputs: np.ndarray, penalty: float) -> None:
        self.inputs, self._penalty, self._wide = inputs, penalty, len(inputs) < inputs.shape[1]
        gram = (inputs @ inputs.T if self._wide else inputs.T @ inputs).astype(np.float64, copy=False)
        gram.flat[:: len(gram) + 1] += penalty
        self._factor = scipy.linalg.cholesky(gram.T, lower=True, overwrite_a=True, check_finite=False)

    def solve(self, targets: np.ndarray) -> np.ndarray:
        """Find the (D, C) weights for (N, C) targets."""
        return self.inputs.T @ self._divide(targets) if self._wide else self._divide(self.inputs.T @ targets)

    def dual_coefficients(self, targets: np.ndarray) -> np.ndarray:
        """Find the (N, C) coefficients that give the weights as a combination of the inputs' rows."""
        return self._divide(targets) if self._wide else (targets - self.inputs @ self.solve(targets)) / self._penalty

    def leverages(self, size: int) -> np.ndarray:
        """Give the hat matrix's diagonal blocks, (N / size, size, size), for groups of `size` consecutive rows."""

        def products(rows: np.ndarray) -> np.ndarray:
            blocks = rows.reshape(-1, size, rows.shape[1])
            return blocks @ blocks.mT

        inverse, _ = scipy.linalg.lapack.dtrtri(self._factor, lower=True)
        if self._wide:
            return np.eye(size) - self._penalty * products(inverse.T)
        inverse = inverse.astype(self.inputs.dtype, copy=False)
        chunks = np.split(self.inputs, range(size * _CHUNK, len(self.inputs), size * _CHUNK))
        return np.concatenate([products(chunk @ inverse.T) for chunk in chunks])

    def _divide(self, values: np.ndarray) -> np.ndarray:
        solved = scipy.linalg.cho_solve((self._factor, True), values, check_finite=False)
        return solved.astype(self.inputs.dtype, copy=False)
