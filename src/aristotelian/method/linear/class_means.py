"""Classifiers that compare a query with the mean of each class."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.preprocessing import normalize

from aristotelian.method.linear.base import LinearClassifier, balanced_scaling


class NearestMean(LinearClassifier):
    """The nearest class mean by cosine, as in SimpleShot (Wang et al., 2019)."""

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        self._set_weights(normalize(_class_means(*self._validated(X, y))).T)
        return self


class NearestCentroid(LinearClassifier):
    """The nearest class mean by Euclidean distance, after the scaling of `BalancedRidge`."""

    def __init__(self, widths: Sequence[int] | None = None) -> None:
        self.widths = widths

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        features, numbers = self._validated(X, y)
        centre, scale, _ = balanced_scaling(features, numbers, self.widths)
        means = (_class_means(features, numbers) - centre) / scale
        self._set_weights((means / scale).T, centre, -np.square(means).sum(axis=1) / 2)
        return self


def _class_means(features: np.ndarray, numbers: np.ndarray) -> np.ndarray:
    return np.stack([features[numbers == number].mean(axis=0) for number in range(numbers.max() + 1)])
