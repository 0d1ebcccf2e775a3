"""Summarise each class by a mean and a radius, so that unfamiliar images can be flagged without keeping any example.

A cosine distance d levels off near 1, which is where unrelated images lie. So distances are compared by their odds,
d / (1 - d), which serve tight and loose classes alike.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
import torch
from scipy.sparse import csr_array
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd
from torch import Tensor

from aristotelian.method.fitted import Features
from aristotelian.method.paper.pairs import unit
from aristotelian.method.spec import Column
from aristotelian.method.tensors import as_tensor

# Multiples of the typical example's odds: a prototype's radius, and the distance at which an example is a stray.
_RADIUS, _STRAY = 3.4, 2.0
# A prototype's typical distance is drawn towards that of all the examples, which counts as this many of its own.
_PRIOR = 6
_ROUNDS = 3
# A class is split if its halves' means are this many times as far apart as their examples are from them.
_APART = 1.5
# The share of strays to allow for. A part of a class that they could make up by chance gets no prototype.
_STRAY_SHARE = 0.1


@dataclass(frozen=True)
class Prototypes:
    """(K, D) `centres` of length 1, and their (K,) `radii` as cosine distances.

    In a model from before version 4 of the format, the prototypes `are_examples`.
    """

    centres: np.ndarray
    radii: np.ndarray
    are_examples: bool = False

    @classmethod
    def fit(cls, examples: np.ndarray, labels: np.ndarray, groups: np.ndarray) -> Self:
        """Summarise (N, D) directions, whose classes and groups are numbered from 0. Stray examples are left out."""
        examples, parts = examples.astype(np.float32), np.empty_like(labels)
        classes = (np.flatnonzero(labels == label) for label in np.unique(labels))
        found = (part for rows in classes for part in _split(examples, groups, rows, _fewest(len(rows))))
        for number, rows in enumerate(found):
            parts[rows] = number
        # The images of one group do not vouch for each other, unless there is no other group.
        groups = groups if groups.any() else np.arange(len(groups))
        groups = np.unique(np.stack([parts, groups]), axis=1, return_inverse=True)[1]
        sizes, kept = np.bincount(parts), np.ones(len(parts), bool)
        for _ in range(_ROUNDS):
            centres, log_odds = _held_out_log_odds(examples * kept[:, None], examples, parts, groups)
            medians = pd.Series(log_odds[kept]).groupby(parts[kept]).median().to_numpy()
            typical = (sizes * medians + _PRIOR * np.median(log_odds[kept])) / (sizes + _PRIOR)
            kept = log_odds <= typical[parts] + np.log(_STRAY)
            # The mean of one group would give that group away.
            left = pd.Series(groups).where(kept).groupby(parts).nunique().to_numpy()
            kept |= left[parts] < 2
        # Holding out one of very few examples moves their mean far, which overstates the typical distance.
        odds = _RADIUS * np.exp(typical) * sizes**2 / (sizes**2 + 1)
        return cls(centres, odds / (1 + odds))

    def is_unfamiliar(self, images: Tensor) -> Tensor:
        """Flag each of the (Q, D) directions that lies outside every prototype's radius."""
        return (1 - images @ as_tensor(self.centres).T - as_tensor(self.radii)).amin(1) > 0


def directions(columns: Sequence[Column], features: Mapping[Column, Tensor]) -> Tensor:
    """Join the deepest layer's embeddings to (Q, D) vectors of length 1, whose product is the mean of their cosines."""
    parts = [unit(features[column]) for column in _embeddings(columns)]
    return torch.cat(parts, 1) / len(parts) ** 0.5


def example_directions(columns: Sequence[Column], features: Features) -> np.ndarray:
    return directions(columns, {column: as_tensor(features[column][:, 0]) for column in _embeddings(columns)}).numpy()


def _embeddings(columns: Sequence[Column]) -> list[Column]:
    return [(layer, pooling) for layer, pooling in columns if layer == columns[-1][0] and pooling != "sd"]


def _fewest(size: int) -> float:
    """Give the fewest examples that a part of a class may have, which is 2.5 standard deviations over its strays."""
    return max(4, _STRAY_SHARE * size + 2.5 * (_STRAY_SHARE * (1 - _STRAY_SHARE) * size) ** 0.5)


def _split(examples: np.ndarray, groups: np.ndarray, rows: np.ndarray, fewest: float) -> Iterator[np.ndarray]:
    """Yield the parts of a class that has several looks, by bisecting k-means."""
    if len(rows) < 2 * fewest:
        yield rows
        return
    own = examples[rows]
    side = randomized_svd(own - own.mean(0), 1, n_iter=2, random_state=0)[0][:, 0] > 0
    for _ in range(_ROUNDS):
        means = normalize([own[~side].sum(0), own[side].sum(0)])
        side = own @ (means[1] - means[0]) > 0
    distances, apart = 1 - (own @ means.T).max(1), 1 - means[0] @ means[1]
    # Strays and a few odd examples can make up a half too, but few of them are then near its mean.
    near = _APART * distances < apart
    if all(np.count_nonzero(near & half) >= fewest and len(set(groups[rows[half]])) > 1 for half in (side, ~side)):
        for half in (side, ~side):
            yield from _split(examples, groups, rows[half], fewest)
    else:
        yield rows


def _held_out_log_odds(
    counted: np.ndarray, examples: np.ndarray, parts: np.ndarray, groups: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Give each part's centre, and how far each example is from the nearest centre that is made without its group.

    `counted` are the examples, with zeros in place of the strays.
    """
    rows = np.arange(len(parts))
    of_parts, of_groups = (
        csr_array((np.ones(len(rows), np.float32), (each, rows))) @ counted for each in (parts, groups)
    )
    centres = normalize(of_parts)
    cosines = examples @ centres.T
    cosines[rows, parts] = np.einsum("ij,ij->i", examples, normalize(of_parts[parts] - of_groups[groups]))
    nearest = cosines.max(1).astype(np.float64).clip(0.01, 1 - 1e-6)
    return centres, np.log((1 - nearest) / nearest)
