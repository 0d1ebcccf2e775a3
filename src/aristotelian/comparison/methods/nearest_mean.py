"""SimpleShot (Wang et al., 2019) on the last layer: centre, normalise, and take the nearest class mean by cosine."""

from collections.abc import Iterator
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer, StandardScaler, normalize

from aristotelian.comparison.contest import Contender, Task


class NearestMean(ClassifierMixin, BaseEstimator):
    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        self.classes_ = np.unique(y)
        self.directions_ = normalize(np.stack([X[y == label].mean(axis=0) for label in self.classes_]))
        return self

    def decision_function(self, X: np.ndarray) -> np.ndarray:
        cosines = X @ self.directions_.T
        return cosines[:, 1] - cosines[:, 0] if len(self.classes_) == 2 else cosines

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.classes_[(X @ self.directions_.T).argmax(axis=1)]


def contenders(task: Task) -> Iterator[Contender]:
    encoder = make_pipeline(StandardScaler(with_std=False), Normalizer())
    for pooling in task.poolings:
        yield Contender(f"nearest_mean ({pooling})", [(task.layers[-1], pooling)], NearestMean(), encoder)
