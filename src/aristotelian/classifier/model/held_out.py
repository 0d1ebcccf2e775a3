"""Choose a method, and score each example with a fit that never saw it or its group."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from aristotelian.classifier.decisions.priors import mix_weights
from aristotelian.method.fitted import Features
from aristotelian.method.selection.cross_validation import (
    FOLDS,
    count_folds,
    cross_validate,
    deal_to_folds,
    fold_masks,
    fold_scores,
    take,
)
from aristotelian.method.selection.groups import find_groups
from aristotelian.method.spec import MethodSpec
from aristotelian.protocols.intervals import grouped_interval

Choose = Callable[[Features, np.ndarray], MethodSpec]
# Each example helps to score the others, so their hits are not independent. An estimate's variance was about this many
# times that of independent hits, in every design on the pools of `benchmarks/estimates.py --develop`.
_VARIANCE_RATIO = 1.4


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
    the examples that an estimate rests on: those that were held out, and are a fair sample. `shares` is the mix of
    classes that the accuracy is for, if that is not the examples' own.
    """

    spec: MethodSpec
    labels: np.ndarray
    groups: np.ndarray
    folds: np.ndarray
    scores: np.ndarray
    predicted: np.ndarray
    counted: np.ndarray
    shares: np.ndarray | None = None

    @property
    def untested(self) -> np.ndarray:
        """List the classes with no counted example, such as one whose images are all in one group."""
        return np.setdiff1d(self.labels, self.labels[self.counted])

    def estimate(self, balanced: bool = False) -> Estimate | None:
        """Give the accuracy or balanced accuracy with its interval, or None if it would leave out a class."""
        if len(self.untested):
            return None
        labels, groups = self.labels[self.counted], self.groups[self.counted]
        hits, kept = self.predicted[self.counted] == labels, self._share_kept()[self.counted]
        weights = class_weights(labels) if balanced else len(labels) * mix_weights(labels, self.shares)
        accuracy, low, high = _interval(hits, labels, groups, weights)
        # The two examples of a class are right or wrong together, since each is scored by its likeness to the other.
        stretch = float(np.average(np.maximum(_VARIANCE_RATIO, 1 / kept), weights=weights**2)) ** 0.5
        low, high = max(0, accuracy - stretch * (accuracy - low)), min(100, accuracy + stretch * (high - accuracy))
        # The model has more examples than a fold's fit, and errors may fall with the root of their number. Only the
        # upper end allows for this, so that the estimate never flatters.
        errors_left = float(np.average(kept**0.5, weights=weights))
        return Estimate(accuracy, low, 100 - errors_left * (100 - high), len(hits))

    def _share_kept(self) -> np.ndarray:
        """Give, for each example, the share of its class that lies outside its fold."""
        _, cells, sizes = np.unique([self.labels, self.folds], axis=1, return_inverse=True, return_counts=True)
        return 1 - sizes[cells.ravel()] / np.bincount(self.labels)[self.labels]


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
    # A search in every fold costs too much for more folds.
    count = FOLDS if nested else count_folds(labels, groups)
    spec, folds = choose(features, labels), _folds(labels, groups, fair, count)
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


def _folds(labels: np.ndarray, groups: np.ndarray, fair: np.ndarray, count: int) -> np.ndarray:
    """Give the groups with no `fair` example folds of their own, so that the fits that are counted have them all."""
    apart = ~np.isin(groups, groups[fair])
    # With the last numbers, they do not disturb the turns in which a class's other groups go to the folds.
    folds = deal_to_folds(labels, groups + len(groups) * apart, count)
    return np.where(apart & (folds >= 0), folds + count, folds)


def _interval(
    hits: np.ndarray, labels: np.ndarray, groups: np.ndarray, weights: np.ndarray
) -> tuple[float, float, float]:
    """Give `grouped_interval`, with each group as one image in a class that has no error to show how they vary."""
    units = np.where(np.isin(labels, labels[~hits]), -1 - np.arange(len(hits)), groups)
    _, firsts, numbers = np.unique(units, return_index=True, return_inverse=True)
    return grouped_interval(hits[firsts], groups[firsts], np.bincount(numbers, weights))
