"""A confusion matrix for a page, which stays legible with many classes."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

_DENSE_ABOVE, _MOST_SHOWN, _PAIRS = 20, 200, 10


def natural_order(labels: Sequence[Any]) -> np.ndarray:
    """Give the positions of the labels in the order that people expect, with 2 before 10 and `a` before `B`."""

    def key(position: int) -> list[Any]:
        parts = re.split(r"(^-?\d+\.\d+$|^-\d+$|\d+)", str(labels[position]).casefold())
        return [float(part) if number % 2 else part for number, part in enumerate(parts)]

    return np.array(sorted(range(len(labels)), key=key))


def confusion(truth: np.ndarray, predicted: np.ndarray, classes: Sequence[Any]) -> dict[str, Any]:
    """Count the pairs of a true and a predicted position in `classes`.

    `pairs` are the positions of the two classes that are confused most, with their mistakes in each direction.
    """
    count, order = len(classes), natural_order(classes)
    counts = np.bincount(truth * count + predicted, minlength=count**2).reshape(count, count)
    mistakes = counts - np.diag(counts.diagonal())
    both = mistakes + mistakes.T
    shown = order[np.isin(order, np.argsort(-both.sum(0), kind="stable")[:_MOST_SHOWN])].tolist()
    pairs = zip(*np.divmod(np.argsort(-np.triu(both), axis=None, kind="stable")[:_PAIRS], count), strict=True)
    return {
        "classes": classes,
        "shown": shown,
        "rows": [(row, int(counts[row].sum()), counts[row, shown].tolist()) for row in shown],
        "pairs": [(a, b, counts[a, b], counts[b, a]) for a, b in pairs if a < b and both[a, b]],
        "hidden": count - len(shown),
        "dense": count > _DENSE_ABOVE,
    }
