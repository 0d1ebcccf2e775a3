"""From features to a verdict: each class's probability, and whether the image is unlike every example."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import torch
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax
from torch import Tensor

from aristotelian.backbones.backbone import Column
from aristotelian.classifier.choice import Choice, testable
from aristotelian.classifier.methods import Features, Method, Recipe, fit_method
from aristotelian.method.pairs import unit
from aristotelian.method.tensors import as_tensor

_USUAL_SHARPNESS = 8.0
# The share of the examples that lie within reach of another, and how far past that reach an image may lie.
_WITHIN_REACH, _MARGIN = 0.95, 1.1


@dataclass(frozen=True)
class Judge:
    """
    `features` are the examples'. `sharpness` scales the scores before their softmax.
    An image is unfamiliar if its cosine distance to every example is more than `reach`.
    """

    recipe: Recipe
    method: Method
    features: Features
    sharpness: float
    reach: float

    @classmethod
    def fit(cls, choice: Choice, features: Features, labels: np.ndarray, rows: np.ndarray) -> Self:
        """The method is fitted on all the examples, and the rest on the `rows` that the choice was made on."""
        recipe = choice.recipe
        directions = _example_directions(recipe, features).numpy()[rows]
        nearest = 1 - (directions @ directions.T - 2 * np.eye(len(rows))).max(1)
        reach = _MARGIN * float(np.quantile(nearest, _WITHIN_REACH))
        return cls(recipe, fit_method(recipe, features, labels), features, _sharpness(choice, labels[rows]), reach)

    def __call__(self, features: Mapping[Column, Tensor]) -> tuple[Tensor, Tensor]:
        """float64 (Q, Z) columns to (Q, classes) probabilities and (Q,) flags."""
        return (self.sharpness * self.method.scores(features)).softmax(1), self.distances(features).amin(1) > self.reach

    def distances(self, features: Mapping[Column, Tensor]) -> Tensor:
        """(Q, N) cosine distances to the examples, averaged over the columns in use at the deepest layer."""
        return 1 - _directions(self.recipe, features) @ self._examples.T

    @cached_property
    def _examples(self) -> Tensor:
        return _example_directions(self.recipe, self.features)


def _directions(recipe: Recipe, features: Mapping[Column, Tensor]) -> Tensor:
    parts = [unit(features[column]) for column in recipe.columns if column[0] == recipe.columns[-1][0]]
    return torch.cat(parts, 1) / len(parts) ** 0.5


def _example_directions(recipe: Recipe, features: Features) -> Tensor:
    return _directions(recipe, {column: as_tensor(features[column][:, 0]) for column in recipe.columns})


def _sharpness(choice: Choice, labels: np.ndarray) -> float:
    """The one that best predicts the held-out images, drawn towards the usual one while they are few."""
    if not choice.trials:
        return _USUAL_SHARPNESS
    rows = np.flatnonzero(testable(labels))
    scores = choice.trials[choice.recipe].scores[rows]

    def loss(shift: float) -> float:
        logs = log_softmax(_USUAL_SHARPNESS * np.exp(shift) * scores, 1)
        return 2 * shift**2 - logs[np.arange(len(rows)), labels[rows]].sum()

    return _USUAL_SHARPNESS * float(np.exp(minimize_scalar(loss, bounds=(-4, 4), method="bounded").x))
