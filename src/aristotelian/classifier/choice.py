"""Choose a method by cross-validation, and estimate how well that whole procedure does."""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.stats import binomtest
from sklearn.metrics.pairwise import cosine_distances

from aristotelian.backbones.backbone import Column
from aristotelian.classifier.methods import Features, Recipe, fit_method
from aristotelian.method.distances import METRICS
from aristotelian.method.tensors import as_tensor

FOLDS = 5
# Standard errors by which a challenger must lead. It is the best of some forty, so two would happen by chance.
_CLEAR = 2.5
# Near-copies lie within this share of the usual distance between images of different classes.
_COPY = 0.05


class Trial(NamedTuple):
    """One recipe's cross-validation. `scores`, (N, classes), are each from a fit that never saw the image."""

    scores: np.ndarray
    correct: np.ndarray
    """(M,), for the images that `testable` marks."""


class Choice(NamedTuple):
    recipe: Recipe
    trials: dict[Recipe, Trial]
    """The default comes first. It is empty if no image could be held out."""


class Estimate(NamedTuple):
    """Percentages, with a 95% interval."""

    accuracy: float
    low: float
    high: float
    images: int


def default_recipe(columns: Sequence[Column]) -> Recipe:
    """The last layer's CLS token, or its mean where there is none. With few photos, any further column only harms."""
    return Recipe("ridge", (columns[-1],))


def originals(features: Features, labels: np.ndarray) -> np.ndarray:
    """The rows that are no near-copy of an earlier one of their class. A copy in another fold would give it away."""
    distances = cosine_distances(features[default_recipe(list(features)).columns[0]][:, 0])
    alike = labels[:, None] == labels
    copies = alike & (distances < _COPY * np.median(distances[~alike]))
    return np.flatnonzero(~np.tril(copies, -1).any(1))


def testable(labels: np.ndarray) -> np.ndarray:
    """A class's only image cannot be held out."""
    return np.bincount(labels)[labels] > 1


def choose(features: Features, labels: np.ndarray) -> Choice:
    """Ridge regression finds the best layer and pooling, and the methods that take one column are tried there."""
    columns = list(features)
    default = default_recipe(columns)
    if not testable(labels).any():
        return Choice(default, {})
    singles = [Recipe("ridge", (column,)) for column in reversed(columns)]
    trials = {recipe: _try(recipe, features, labels) for recipe in (*singles, Recipe("ridge", tuple(columns)))}
    best = max(singles, key=lambda recipe: trials[recipe].correct.sum()).columns
    others = [
        Recipe("fused", tuple(columns)),
        Recipe("nearest_mean", best),
        *(Recipe("dictionary", best, *pair) for pair in product((1, 2, 3), METRICS)),
    ]
    # A challenger wins at most the images that the default loses, and too few of those can make nothing clear.
    if (~trials[default].correct).sum() >= _CLEAR**2:
        trials |= {recipe: _try(recipe, features, labels) for recipe in others}
    clear = [recipe for recipe in trials if _leads(trials[recipe].correct, trials[default].correct)]
    return Choice(max(clear, key=lambda recipe: trials[recipe].correct.sum(), default=default), trials)


def predict_unseen(features: Features, labels: np.ndarray) -> np.ndarray:
    """(N,) classes, each from a choice and a fit that never saw the image; -1 where it cannot be held out."""
    predicted = np.full(len(labels), -1)
    for held in _folds(labels):
        rest = {column: array[~held] for column, array in features.items()}
        predicted[held] = _scores(choose(rest, labels[~held]).recipe, features, labels, held).argmax(1)
    return predicted


def estimate(predicted: np.ndarray, labels: np.ndarray) -> Estimate | None:
    """Wilson's interval, as if the images were independent trials."""
    if not (count := int((predicted >= 0).sum())):
        return None
    test = binomtest(int((predicted == labels).sum()), count)
    low, high = test.proportion_ci(method="wilson")
    return Estimate(100 * float(test.statistic), 100 * float(low), 100 * float(high), count)


def _folds(labels: np.ndarray) -> list[np.ndarray]:
    """Masks of images, so an image's views stay together. Each class is dealt out in turn, like cards."""
    order, numbers = np.argsort(labels, kind="stable"), np.full(len(labels), -1)
    order = order[testable(labels)[order]]
    numbers[order] = np.arange(len(order)) % FOLDS
    return [numbers == fold for fold in range(min(FOLDS, len(order)))]


def _scores(recipe: Recipe, features: Features, labels: np.ndarray, held: np.ndarray) -> np.ndarray:
    method = fit_method(recipe, {column: features[column][~held] for column in recipe.columns}, labels[~held])
    return method.scores({column: as_tensor(features[column][held, 0]) for column in recipe.columns}).numpy()


def _try(recipe: Recipe, features: Features, labels: np.ndarray) -> Trial:
    scores = np.zeros((len(labels), labels.max() + 1))
    for held in _folds(labels):
        scores[held] = _scores(recipe, features, labels, held)
    return Trial(scores, (scores.argmax(1) == labels)[testable(labels)])


def _leads(challenger: np.ndarray, default: np.ndarray) -> bool:
    """McNemar's test, on the images that only one of the two gets right."""
    won, lost = (challenger & ~default).sum(), (default & ~challenger).sum()
    return bool(won > lost and won - lost >= _CLEAR * np.sqrt(won + lost))
