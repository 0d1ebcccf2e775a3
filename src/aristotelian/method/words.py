"""Stage 3, repaired."""

from typing import Self

import numpy as np
from sklearn import clone
from sklearn.base import BaseEstimator, TransformerMixin

from aristotelian.method.encoder import HierarchicalEncoder


class RepairedWords(TransformerMixin, BaseEstimator):
    """`[a, d]` from a Stage 3 `encoder`, with `d` centred and given `weight` times the variance of `a`.

    An image that is far from one centroid is far from all, so `d` mostly repeats the length of `a`, V times over,
    and drowns it. Subtracting each image's mean distance leaves which words it is nearer to.
    """

    def __init__(self, encoder: HierarchicalEncoder, weight: float = 0.25) -> None:
        self.encoder = encoder
        self.weight = weight

    def fit(self, X: np.ndarray, y: object = None) -> Self:
        self.encoder_ = clone(self.encoder).fit(X)
        alphabet, words = self._parts(X)
        self.mean_ = words.mean(axis=0)
        self.scale_ = np.sqrt(self.weight * alphabet.var(axis=0).sum() / (words.var(axis=0).sum() or 1))
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        alphabet, words = self._parts(X)
        return np.concatenate([alphabet, (words - self.mean_) * self.scale_], axis=1)

    def _parts(self, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        alphabet, words = np.split(self.encoder_.transform(features), [self.encoder_.n_components_], axis=1)
        return alphabet, words - words.mean(axis=1, keepdims=True)
