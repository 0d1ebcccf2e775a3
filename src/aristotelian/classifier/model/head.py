"""The part of a model that follows the backbone: class probabilities, and an out-of-distribution flag."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import torch
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax
from torch import Tensor

from aristotelian.classifier.model.held_out import HeldOut, class_weights
from aristotelian.method.fitted import Features, FittedMethod
from aristotelian.method.paper.pairs import unit
from aristotelian.method.spec import Column
from aristotelian.method.tensors import as_tensor

# The threshold is this quantile of the examples' distances to their nearest neighbours, times the margin.
_OOD_QUANTILE, _OOD_MARGIN = 0.95, 1.1
# The examples that the threshold and the softmax's temperature are fitted on, at most.
_SAMPLE = 2000


@dataclass(frozen=True)
class CalibratedHead:
    """A fitted method, whose scores are multiplied by `logit_scale` before their softmax.

    An image is unfamiliar if its cosine distance to every example is more than `ood_threshold`. `features` are the
    examples'.
    """

    method: FittedMethod
    features: Features
    logit_scale: float
    ood_threshold: float

    @classmethod
    def fit(cls, held_out: HeldOut, features: Features, default_scale: float) -> Self:
        """Fit the chosen method on all the examples, and calibrate it on their held-out scores."""
        method = FittedMethod.fit(held_out.spec, features, held_out.labels)
        threshold = _fit_ood_threshold(_example_directions(method, features).float().numpy(), held_out.groups)
        return cls(method, features, _fit_logit_scale(held_out, default_scale), threshold)

    def __call__(self, features: Mapping[Column, Tensor]) -> tuple[Tensor, Tensor]:
        """Turn float64 (Q, Z) columns into (Q, classes) probabilities and (Q,) flags."""
        probabilities = (self.logit_scale * self.method.scores(features)).softmax(1)
        return probabilities, self.distances(features).amin(1) > self.ood_threshold

    def distances(self, features: Mapping[Column, Tensor]) -> Tensor:
        """Give the (Q, N) cosine distances to the examples, averaged over the deepest layer's embeddings."""
        return 1 - _directions(self.method, features) @ self._examples.T

    @cached_property
    def _examples(self) -> Tensor:
        return _example_directions(self.method, self.features)


def _embeddings(method: FittedMethod) -> list[Column]:
    return [(layer, pooling) for layer, pooling in method.columns if layer == method.columns[-1][0] and pooling != "sd"]


def _directions(method: FittedMethod, features: Mapping[Column, Tensor]) -> Tensor:
    parts = [unit(features[column]) for column in _embeddings(method)]
    return torch.cat(parts, 1) / len(parts) ** 0.5


def _example_directions(method: FittedMethod, features: Features) -> Tensor:
    return _directions(method, {column: as_tensor(features[column][:, 0]) for column in _embeddings(method)})


def _sample(rows: np.ndarray) -> np.ndarray:
    """Take evenly spaced rows. The examples are in order of their digests, so these are a fair sample."""
    return rows[:: 1 + (len(rows) - 1) // _SAMPLE]


def _fit_ood_threshold(directions: np.ndarray, groups: np.ndarray) -> float:
    """Find the distance beyond which an image is out of distribution.

    An example's nearest neighbour is sought outside its own group, unless all examples are in one.
    """
    rows, groups = _sample(np.arange(len(groups))), groups if groups.any() else np.arange(len(groups))
    cosines = directions[rows] @ directions.T
    cosines[groups[rows, None] == groups] = -1
    return _OOD_MARGIN * float(np.quantile(1 - cosines.max(1), _OOD_QUANTILE))


def _fit_logit_scale(held_out: HeldOut, default: float) -> float:
    """Fit the softmax's temperature with every class weighing the same, and a prior that keeps it near the default."""
    if not (held_out.folds >= 0).any():
        return float(default)
    rows = _sample(np.flatnonzero(held_out.folds >= 0))
    scores, labels = held_out.scores[rows].astype(np.float64), held_out.labels[rows]
    weights = class_weights(labels)

    def loss(shift: float) -> float:
        logs = log_softmax(default * np.exp(shift) * scores, 1)
        return 2 * shift**2 - weights @ logs[np.arange(len(rows)), labels]

    return default * float(np.exp(minimize_scalar(loss, bounds=(-4, 4), method="bounded").x))
