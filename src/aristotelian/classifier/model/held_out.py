"""Choose a method, and score each example with a fit that never saw it or its group."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from aristotelian.method.fitted import Features
from aristotelian.method.selection.cross_validation import (
    FOLDS,
    assign_folds,
    cross_validate,
    fold_masks,
    fold_scores,
    take,
)
from aristotelian.method.selection.groups import find_groups
from aristotelian.method.spec import MethodSpec
from aristotelian.protocols.intervals import grouped_interval

Choose = Callable[[Features, np.ndarray], MethodSpec]
# The model is fitted on more examples than a fold's fit is, and errors may fall with the root of their number. Only the
# interval's upper end allows for this, so that the estimate never flatters.
_ERROR_LEFT = ((FOLDS - 1) / FOLDS) ** 0.5


class Estimate(NamedTuple):
    """An accuracy in percent with its 95% interval, and the number of images that it was measured on."""

    accuracy: float
    low: float
    high: float
    images: int


class HeldOut(NamedTuple):
    """The chosen method, and for each example its class, group and fold, all numbered from 0.

    `scores`, (N, classes), are those of `spec`. `predicted` are the classes that the whole procedure gave, its choice
    of a method included. An example that could not be held out has the fold -1, and is predicted as -1.
    """

    spec: MethodSpec
    labels: np.ndarray
    groups: np.ndarray
    folds: np.ndarray
    scores: np.ndarray
    predicted: np.ndarray

    def estimate(self, balanced: bool = False) -> Estimate | None:
        """Give the accuracy or balanced accuracy with its interval, or None if nothing was held out."""
        if not (rows := self.folds >= 0).any():
            return None
        weights = class_weights(self.labels[rows]) if balanced else np.ones(rows.sum())
        hits = (self.predicted == self.labels)[rows]
        accuracy, low, high = grouped_interval(hits, self.groups[rows], weights)
        return Estimate(accuracy, low, 100 - _ERROR_LEFT * (100 - high), len(hits))


def hold_out(choose: Choose, features: Features, labels: np.ndarray, given_groups: np.ndarray, nested: bool) -> HeldOut:
    """Cross-validate by groups. If `choose` looks at the examples, `nested` repeats the choice in every fold."""
    groups = find_groups(list(features.values())[-1][:, 0], labels, given_groups)
    spec, folds = choose(features, labels), assign_folds(labels, groups)
    scores = cross_validate(spec, features, labels, folds).scores
    predicted = np.where(folds >= 0, scores.argmax(1), -1)
    for mask in fold_masks(folds) if nested else ():
        inner = choose(take(features, ~mask), labels[~mask])
        predicted[mask] = fold_scores(inner, features, labels, mask).argmax(1)
    return HeldOut(spec, labels, groups, folds, scores, predicted)


def class_weights(labels: np.ndarray) -> np.ndarray:
    """Give weights with a mean of 1, under which every class that occurs weighs the same."""
    weights = 1 / np.bincount(labels)[labels]
    return weights / weights.mean()
