"""The curves on the page of `evaluate`, as points in percent."""

from typing import Any

import numpy as np
from sklearn.metrics import auc, roc_curve

_MOST_POINTS = 200


def roc(members: np.ndarray, probabilities: np.ndarray, chosen: np.ndarray) -> dict[str, Any]:
    """Give one class's ROC curve, its area, and the point of the images for which the class was `chosen`."""
    false, true, _ = roc_curve(members, probabilities)
    point = 100 * chosen[~members].mean(), 100 * chosen[members].mean()
    return {"line": _thinned(false, true), "area": 100 * auc(false, true), "point": point}


def accuracy_by_share(hits: np.ndarray, confidences: np.ndarray, unfamiliar: np.ndarray) -> list[tuple[float, float]]:
    """Give the accuracy against the share of images that is answered: the surest first, and unfamiliar ones last."""
    order, counts = np.lexsort((-confidences, unfamiliar)), np.arange(1, len(hits) + 1)
    return _thinned(counts / len(hits), np.cumsum(hits[order]) / counts)


def _thinned(x: np.ndarray, y: np.ndarray) -> list[tuple[float, float]]:
    kept = np.unique(np.linspace(0, len(x) - 1, _MOST_POINTS).round().astype(int))
    return list(zip((100 * x[kept]).round(2).tolist(), (100 * y[kept]).round(2).tolist(), strict=True))
