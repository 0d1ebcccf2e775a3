"""Stratified cross-validation of a method on labelled images. Classes are numbered from 0."""

from typing import NamedTuple

import numpy as np

from aristotelian.method.fitted import Features, FittedMethod
from aristotelian.method.spec import MethodSpec

FOLDS = 5
# A small set gets more folds, until these are so many, or their number times that of the images is so large.
_MOST_FOLDS, _MOST_WORK = 20, 4000


class CVResult(NamedTuple):
    """A method's out-of-fold `scores`, (N, classes), and whether each image that was held out was `correct`."""

    spec: MethodSpec
    scores: np.ndarray
    correct: np.ndarray


def cross_validate(spec: MethodSpec, features: Features, labels: np.ndarray, folds: np.ndarray) -> CVResult:
    """Score each image with a fit on the other folds. One in fold -1 keeps scores of zero."""
    scores = np.zeros((len(labels), labels.max() + 1), np.float32)
    for held_out in fold_masks(folds):
        scores[held_out] = fold_scores(spec, features, labels, held_out)
    return CVResult(spec, scores, (scores.argmax(1) == labels)[folds >= 0])


def fold_scores(spec: MethodSpec, features: Features, labels: np.ndarray, held_out: np.ndarray) -> np.ndarray:
    """Score the images that the mask `held_out` marks, with a fit on all the others."""
    method = FittedMethod.fit(spec, features, labels, ~held_out)
    return method.scores_of(features, np.flatnonzero(held_out))


def assign_folds(labels: np.ndarray, groups: np.ndarray | None = None) -> np.ndarray:
    """Give each image one of `FOLDS` folds, as `deal_to_folds` does. By default each image is a group."""
    return deal_to_folds(labels, np.arange(len(labels)) if groups is None else groups, FOLDS)


def count_folds(labels: np.ndarray, groups: np.ndarray) -> int:
    """Choose enough folds for each to hold one group of a class, as far as that is cheap.

    Five folds of eight groups a class take a quarter of some classes and an eighth of others. Most images are then
    scored by a fit that is short of their own class, and the estimate is too low.
    """
    most_groups = np.bincount(np.unique(np.stack([labels, groups]), axis=1)[0]).max()
    return max(FOLDS, min(int(most_groups), _MOST_FOLDS, _MOST_WORK // len(labels)))


def deal_to_folds(labels: np.ndarray, groups: np.ndarray, count: int) -> np.ndarray:
    """Give each image's fold. The groups of a class go to the `count` folds in turn, each whole.

    A class that lies in one fold could not be learnt without that fold. Its groups get -1, and are never held out.
    """
    groups = np.unique(groups, return_inverse=True)[1]
    sizes = np.bincount(labels)
    # A group of several classes counts as one of its rarest.
    by_rarity = np.lexsort((labels, sizes[labels]))
    classes = labels[by_rarity][np.unique(groups[by_rarity], return_index=True)[1]]
    order, numbers = np.lexsort((-np.bincount(groups), classes)), np.full(len(classes), -1)
    order = order[~np.isin(order, groups[_has_one_value(labels, groups)])]
    numbers[order] = np.arange(len(order)) % count
    numbers[groups[_has_one_value(labels, numbers[groups])]] = -1
    return numbers[groups]


def fold_masks(folds: np.ndarray) -> list[np.ndarray]:
    return [folds == fold for fold in np.unique(folds[folds >= 0])]


def _has_one_value(labels: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Mark the images of the classes whose `values` are all the same."""
    return np.bincount(np.unique(np.stack([labels, values]), axis=1)[0])[labels] == 1


def take(features: Features, rows: np.ndarray) -> Features:
    return {column: array[rows] for column, array in features.items()}
