"""A confusion matrix for a page, which stays legible with many classes."""

from collections.abc import Sequence
from typing import Any

import numpy as np

_DENSE_ABOVE, _MOST_SHOWN, _PAIRS = 20, 200, 10


def confusion(truth: np.ndarray, predicted: np.ndarray, classes: Sequence[Any]) -> dict[str, Any]:
    """Count the pairs of a true and a predicted position in `classes`."""
    count = len(classes)
    counts = np.bincount(truth * count + predicted, minlength=count**2).reshape(count, count)
    mistakes = counts - np.diag(counts.diagonal())
    shown = np.sort(np.argsort(-mistakes.sum(0) - mistakes.sum(1), kind="stable")[:_MOST_SHOWN])
    pairs = zip(*np.divmod(np.argsort(-mistakes, axis=None, kind="stable")[:_PAIRS], count), strict=True)
    return {
        "labels": [classes[row] for row in shown],
        "rows": [(classes[row], int(counts[row].sum()), counts[row, shown].tolist()) for row in shown],
        "pairs": [(classes[row], classes[other], counts[row, other]) for row, other in pairs if mistakes[row, other]],
        "hidden": count - len(shown),
        "dense": count > _DENSE_ABOVE,
    }
