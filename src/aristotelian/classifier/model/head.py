"""The part of a model that follows the backbone: class probabilities, and an out-of-distribution flag."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax
from torch import Tensor

from aristotelian.classifier.decisions.rule import Rule
from aristotelian.classifier.model.held_out import HeldOut, class_weights
from aristotelian.classifier.model.prototypes import Prototypes, directions, example_directions
from aristotelian.method.fitted import Features, FittedMethod
from aristotelian.method.spec import Column
from aristotelian.method.tensors import as_tensor

# The examples that the softmax's temperature is fitted on, at most.
_SAMPLE = 2000


@dataclass(frozen=True)
class CalibratedHead:
    """A fitted method, whose scores are multiplied by `logit_scale` before their softmax, and its classes' prototypes.

    Unless it is `calibrated`, no held-out example bears that scale out, and the probabilities only rank the classes.
    A `rule` has a scale of its own.
    """

    method: FittedMethod
    prototypes: Prototypes
    logit_scale: float
    calibrated: bool
    rule: Rule | None = None

    @classmethod
    def fit(cls, held_out: HeldOut, features: Features, default_scale: float, earlier: Self | None = None) -> Self:
        """Fit the chosen method on all the examples, and calibrate it on their held-out scores.

        If too few of those are a fair sample, it keeps any calibration of the same method's `earlier` head.
        """
        method = FittedMethod.fit(held_out.spec, features, held_out.labels)
        prototypes = Prototypes.fit(example_directions(method.columns, features), held_out.labels, held_out.groups)
        held = held_out.folds >= 0
        if _covers(held_out.labels, held_out.counted):
            return cls(method, prototypes, _fit_logit_scale(held_out, held_out.counted, default_scale), True)
        if earlier and earlier.logit_scale != default_scale and earlier.method.name == method.name:
            return cls(method, prototypes, earlier.logit_scale, True)
        if _covers(held_out.labels, held):
            return cls(method, prototypes, _fit_logit_scale(held_out, held, default_scale), True)
        return cls(method, prototypes, float(default_scale), False)

    def __call__(self, features: Mapping[Column, Tensor]) -> tuple[Tensor, Tensor]:
        """Turn float64 (Q, Z) columns into (Q, classes) probabilities, and (Q,) flags for the unfamiliar images."""
        probabilities = self.probabilities(self.method.scores(features))
        return probabilities, self.prototypes.is_unfamiliar(directions(self.method.columns, features))

    def probabilities(self, scores: Tensor) -> Tensor:
        if not self.rule:
            return (self.logit_scale * scores).softmax(1)
        return (self.rule.logit_scale * scores + as_tensor(np.array(self.rule.biases))).softmax(1)

    def winners(self, probabilities: Tensor) -> Tensor:
        """Give the number of each image's class, which is the likeliest unless the rule boosts another."""
        return (probabilities.log() + as_tensor(np.array(self.rule.boosts)) if self.rule else probabilities).argmax(1)

    def decide(self, probabilities: Tensor, unfamiliar: Tensor) -> tuple[Tensor, Tensor]:
        """Give the (Q,) winners, and (Q,) flags for the images that the rule abstains on."""
        winners = self.winners(probabilities)
        if not self.rule or self.rule.threshold is None:
            return winners, torch.zeros_like(unfamiliar)
        return winners, unfamiliar | (probabilities.gather(1, winners[:, None])[:, 0] < self.rule.threshold)

    def confidences(self, probabilities: np.ndarray) -> np.ndarray:
        """Give the probabilities as they may be shown to a user, which is as NaN unless they are calibrated."""
        return probabilities if self.calibrated else np.full_like(probabilities, np.nan)


def _covers(labels: np.ndarray, marks: np.ndarray) -> bool:
    """Say whether most classes have a marked example. A few say little of how often the others are taken for them."""
    return 2 * len(np.unique(labels[marks])) > len(np.unique(labels))


def _fit_logit_scale(held_out: HeldOut, marks: np.ndarray, default: float) -> float:
    """Fit the softmax's temperature with every class weighing the same, and a prior that keeps it near the default."""
    rows = np.flatnonzero(marks)
    rows = rows[:: 1 + (len(rows) - 1) // _SAMPLE]  # They are in order of their digests, so this is a fair sample.
    scores, labels = held_out.scores[rows].astype(np.float64), held_out.labels[rows]
    weights = class_weights(labels)

    def loss(shift: float) -> float:
        logs = log_softmax(default * np.exp(shift) * scores, 1)
        return 2 * shift**2 - weights @ logs[np.arange(len(rows)), labels]

    return default * float(np.exp(minimize_scalar(loss, bounds=(-4, 4), method="bounded").x))
