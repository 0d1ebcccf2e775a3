"""Weighted ridge regression onto class labels, whose scores are held steady along given directions."""

import numpy as np

from aristotelian.method.linear.ridge import RidgeSystem

# A class's only example leaves nothing of its class behind when it is held out, which overstates the class's handicap.
LONE_CORRECTION = 0.7


class SteadyRidge:
    """Fit the first N of the `rows` to classes that are numbered from 0, with an intercept and (N,) `weights`.

    Each further row is a change, whose scores should be zero. That is the same as fitting to copies of the examples
    that are moved both ways along it. `rows` is overwritten. A query's scores are `(x - centre) @ solution + shares`.
    """

    def __init__(self, rows: np.ndarray, numbers: np.ndarray, weights: np.ndarray, penalty: float) -> None:
        self._numbers, self._weights, self._roots = numbers, weights, np.sqrt(weights, dtype=rows.dtype)[:, None]
        self.centre = (weights / weights.sum()).astype(rows.dtype) @ rows[: len(self)]
        self.shares = np.bincount(numbers, weights) / weights.sum()
        self._targets = np.zeros((len(rows), len(self.shares)), rows.dtype)
        self._targets[np.arange(len(self)), numbers] = 1
        for array, middle in ((rows, self.centre), (self._targets, self.shares)):
            array[: len(self)] -= middle
            array[: len(self)] *= self._roots
        self._system = RidgeSystem(rows, penalty)
        self.solution = self._system.solve(self._targets)
        self._residuals: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self._roots)

    def skill(self) -> np.ndarray:
        """Give the share of each class's variance that the leave-one-out scores explain."""
        return 1 - np.square(self._held_out_residuals()).sum(0) / np.square(self._targets).sum(0).clip(1e-12)

    def balancing_bias(self, count: int) -> np.ndarray:
        """Find the bias that gives every class the same mean score over the first `count` examples, held out."""
        sizes = np.bincount(numbers := self._numbers[:count])
        factors = np.where(sizes == 1, LONE_CORRECTION, 1) / (sizes * len(sizes))
        return factors[numbers] / self._roots[:count, 0] @ self._held_out_residuals()[:count]

    def influences(self, query: np.ndarray, number: int) -> np.ndarray:
        """Split a (D,) query's score for one class, less its share, among the labels of the N rows."""
        products = self._system.inputs @ (query - self.centre).astype(self.centre.dtype)
        return (self._system.dual_coefficients(products[:, None])[:, 0] * self._targets[:, number])[: len(self)]

    def _held_out_residuals(self) -> np.ndarray:
        if self._residuals is None:
            count = len(self)
            fitted = self._system.inputs[:count] @ self.solution
            # The intercept adds its own leverage to that of the centred rows.
            remainders = 1 - self._system.leverages(1)[:count, 0, 0] - self._weights / self._weights.sum()
            self._residuals = (self._targets[:count] - fitted) / remainders.clip(1e-9).astype(fitted.dtype)[:, None]
        return self._residuals
