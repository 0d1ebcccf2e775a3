"""The usual linear probe."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.linear_model import LogisticRegression
from torch import Tensor

from aristotelian.method.linear.base import LinearClassifier
from aristotelian.method.threads import threads_to_fit


class LogisticProbe(LinearClassifier):
    """scikit-learn's logistic regression. Its scores are log-probabilities."""

    def __init__(self, C: float = 1.0) -> None:
        self.C = C

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        features, numbers = self._validated(X, y, dtype=[np.float64, np.float32])
        with threads_to_fit(len(numbers)):
            fitted = LogisticRegression(C=self.C, max_iter=1000).fit(features, numbers)
        # With two classes, scikit-learn keeps only the second one's logit.
        first = (len(self.classes_) - len(fitted.coef_), 0)
        self._set_weights(np.pad(fitted.coef_, (first, (0, 0))).T, bias=np.pad(fitted.intercept_, first))
        return self

    def forward(self, features: Tensor) -> Tensor:
        return super().forward(features).log_softmax(1)
