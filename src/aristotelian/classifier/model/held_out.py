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
    of a method included. An example that could not be held out has the fold -1, and is predicted as -1. `counted` marks
    the examples that an estimate rests on: those that were held out, and are a fair sample.
    """

    spec: MethodSpec
    labels: np.ndarray
    groups: np.ndarray
    folds: np.ndarray
    scores: np.ndarray
    predicted: np.ndarray
    counted: np.ndarray

    @property
    def untested(self) -> np.ndarray:
        """List the classes with no counted example, such as one whose images are all in one group."""
        return np.setdiff1d(self.labels, self.labels[self.counted])

    def estimate(self, balanced: bool = False) -> Estimate | None:
        """Give the accuracy or balanced accuracy with its interval, or None if it would leave out a class."""
        if len(self.untested):
            return None
        rows = self.counted
        weights = class_weights(self.labels[rows]) if balanced else np.ones(rows.sum())
        hits = (self.predicted == self.labels)[rows]
        accuracy, low, high = grouped_interval(hits, self.groups[rows], weights)
        return Estimate(accuracy, low, 100 - _ERROR_LEFT * (100 - high), len(hits))


def hold_out(
    choose: Choose,
    features: Features,
    labels: np.ndarray,
    given_groups: np.ndarray,
    nested: bool,
    picked: np.ndarray | None = None,
) -> HeldOut:
    """Cross-validate by groups. If `choose` looks at the examples, `nested` repeats the choice in every fold.

    `picked` marks the examples that were picked for being hard. They are fitted on and scored, but not counted.
    """
    fair = np.ones(len(labels), bool) if picked is None else ~picked
    groups = find_groups(list(features.values())[-1][:, 0], labels, given_groups)
    spec, folds = choose(features, labels), _folds(labels, groups, fair)
    scores = cross_validate(spec, features, labels, folds).scores
    predicted = np.where(folds >= 0, scores.argmax(1), -1)
    for mask in fold_masks(folds) if nested else ():
        inner = choose(take(features, ~mask), labels[~mask])
        predicted[mask] = fold_scores(inner, features, labels, mask).argmax(1)
    return HeldOut(spec, labels, groups, folds, scores, predicted, fair & (folds >= 0))


def class_weights(labels: np.ndarray) -> np.ndarray:
    """Give weights with a mean of 1, under which every class that occurs weighs the same."""
    weights = 1 / np.bincount(labels)[labels]
    return weights / weights.mean()


def _folds(labels: np.ndarray, groups: np.ndarray, fair: np.ndarray) -> np.ndarray:
    """Give the groups with no `fair` example folds of their own, so that the fits that are counted have them all."""
    apart = ~np.isin(groups, groups[fair])
    # With the last numbers, they do not disturb the turns in which a class's other groups go to the folds.
    folds = assign_folds(labels, groups + len(groups) * apart)
    return np.where(apart & (folds >= 0), folds + folds.max() + 1, folds)
