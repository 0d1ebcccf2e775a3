"""The methods that a classifier chooses between. Each is a few fitted arrays, and a tensor function of them.

Features are `{column: (N, views, Z)}` when fitting and `{column: (Q, Z)}` after; classes are numbered from 0.
"""

import warnings
from collections.abc import Mapping
from typing import NamedTuple, Protocol, Self

import numpy as np
import scipy.linalg
import torch
from torch import Tensor

from aristotelian.backbones.backbone import Column
from aristotelian.method.dictionary import ConceptDictionary
from aristotelian.method.encoder import HierarchicalEncoder
from aristotelian.method.encoding import full_encoding, project
from aristotelian.method.fused import FusedRidge, fused_scores
from aristotelian.method.tensors import as_tensor

Features = Mapping[Column, np.ndarray]
Arrays = dict[str, np.ndarray]

# Against examples whose mean squared length is 1.
_PENALTY = 1.0
_MOST_NEIGHBOURS = 15
_TITLES = {"ridge": "ridge regression", "nearest_mean": "the nearest class mean", "fused": "kernel ridge regression"}
_POOLINGS = {"mean": "patch mean", "cls": "CLS token"}


class Recipe(NamedTuple):
    """`stage` and `metric` are those of the paper's method, `dictionary`."""

    method: str
    columns: tuple[Column, ...]
    stage: int | None = None
    metric: str | None = None

    def __str__(self) -> str:
        layers, poolings = (list(dict.fromkeys(each)) for each in zip(*self.columns, strict=True))
        method = _TITLES.get(self.method, f"the paper's vote at Stage {self.stage} with the {self.metric} distance")
        where = " to ".join(dict.fromkeys((layers[0], layers[-1]))).replace("norm", "the final norm")
        return f"{method} on the {' and '.join(_POOLINGS[name] for name in poolings)} of {where}"


class Method(Protocol):
    arrays: Arrays

    def scores(self, features: Mapping[Column, Tensor]) -> Tensor:
        """(Q, classes), the largest of which is the prediction."""


class Linear:
    """Ridge regression or the nearest class mean, on columns that are centred and scaled to count alike."""

    def __init__(self, recipe: Recipe, arrays: Arrays) -> None:
        self.recipe, self.arrays = recipe, arrays

    @classmethod
    def fit(cls, recipe: Recipe, features: Features, labels: np.ndarray) -> Self:
        targets = np.eye(labels.max() + 1)[labels]
        # Every class weighs the same, or one that is added with two examples would never be predicted.
        shares = 1 / (targets @ targets.sum(0) * targets.shape[1])
        parts = [features[column][:, 0] - shares @ features[column][:, 0] for column in recipe.columns]
        spreads = [np.sqrt(len(parts) * shares @ np.square(part).sum(1)) or 1 for part in parts]
        scales = np.repeat(spreads, [part.shape[1] for part in parts])
        vectors = np.concatenate(parts, 1) / scales
        if recipe.method == "nearest_mean":
            weights = vectors.T @ targets / targets.sum(0)
            bias = -np.square(weights).sum(0) / 2
        else:
            roots = np.sqrt(len(labels) * shares)[:, None]
            weights, bias = _ridge(roots * vectors, roots * (targets - shares @ targets)), np.zeros(targets.shape[1])
        centre = np.concatenate([shares @ features[column][:, 0] for column in recipe.columns])
        return cls(recipe, {"centre": centre, "weights": weights / scales[:, None], "bias": bias})

    def scores(self, features: Mapping[Column, Tensor]) -> Tensor:
        centre, weights, bias = (as_tensor(self.arrays[name]) for name in ("centre", "weights", "bias"))
        return (torch.cat([features[column] for column in self.recipe.columns], 1) - centre) @ weights + bias


def _ridge(inputs: np.ndarray, outputs: np.ndarray) -> np.ndarray:
    """Through whichever of the two Gram matrices is smaller."""
    wide = len(inputs) < inputs.shape[1]
    gram = inputs @ inputs.T if wide else inputs.T @ inputs
    factor = scipy.linalg.cho_factor(gram + _PENALTY * np.eye(len(gram)))
    return (
        inputs.T @ scipy.linalg.cho_solve(factor, outputs)
        if wide
        else scipy.linalg.cho_solve(factor, inputs.T @ outputs)
    )


class Fused:
    """`FusedRidge`, with every class weighing the same."""

    _ARRAYS = ("mean", "scale", "examples", "dual")

    def __init__(self, recipe: Recipe, arrays: Arrays) -> None:
        self.recipe, self.arrays = recipe, arrays

    @classmethod
    def fit(cls, recipe: Recipe, features: Features, labels: np.ndarray) -> Self:
        fused = np.concatenate([features[column][:, 0] for column in recipe.columns], 1)
        fitted = FusedRidge(balanced=True).fit(fused, labels)
        return cls(recipe, {name: getattr(fitted, f"{name}_") for name in cls._ARRAYS})

    def scores(self, features: Mapping[Column, Tensor]) -> Tensor:
        fused = torch.cat([features[column] for column in self.recipe.columns], 1)
        return fused_scores(fused, *(as_tensor(self.arrays[name]) for name in self._ARRAYS))


class Dictionary:
    """The paper's method on one column: its encoder, LDA, and a vote among the examples' views."""

    def __init__(self, recipe: Recipe, arrays: Arrays) -> None:
        self.recipe, self.arrays = recipe, arrays
        self._voter = ConceptDictionary(int(arrays["neighbours"][0]), str(recipe.metric))
        self._voter.centre_, self._voter.axes_ = arrays["centre"], arrays["axes"]
        self._voter._class_order = arrays["class_order"].tolist()
        self._voter._hold(as_tensor(arrays["entries"]), arrays["sizes"].tolist())

    @classmethod
    def fit(cls, recipe: Recipe, features: Features, labels: np.ndarray) -> Self:
        (column,) = recipe.columns
        _, views, width = features[column].shape
        raw, labels = features[column].reshape(-1, width), labels.repeat(views)
        encoder = HierarchicalEncoder(recipe.stage or 1).fit(raw)
        neighbours = min(_MOST_NEIGHBOURS, np.bincount(labels).min())
        voter = ConceptDictionary(neighbours, str(recipe.metric)).fit(encoder.transform(raw), labels)
        arrays = {
            **{name: getattr(encoder, f"{name}_") for name in ("mean", "components", "centroids")},
            **{name: getattr(voter, f"{name}_") for name in ("centre", "axes")},
            **{name: np.asarray(getattr(voter, f"_{name}")) for name in ("entries", "sizes", "class_order")},
            "neighbours": np.array([neighbours]),
            "origins": np.stack(np.divmod(voter._rows, views), 1),
        }
        return cls(recipe, {name: array for name, array in arrays.items() if array is not None})

    def scores(self, features: Mapping[Column, Tensor]) -> Tensor:
        return self._voter._shares(self._encoded(features))

    def voters(self, features: Mapping[Column, Tensor]) -> list[tuple[int, int, float]]:
        """For one image, each voting entry's example, view and distance, the nearest first."""
        measured, pairs = self._voter._distances(self._encoded(features))
        distances, squared = measured[0, 0].numpy(), pairs.squared[0, 0].numpy()
        nearest = np.lexsort((squared, distances))[: self._voter.n_neighbors]
        examples, views = self.arrays["origins"][nearest].T.tolist()
        return list(zip(examples, views, distances[nearest].tolist(), strict=True))

    def _encoded(self, features: Mapping[Column, Tensor]) -> Tensor:
        encoded, arrays = features[self.recipe.columns[0]], self.arrays
        if "components" in arrays:
            encoded = project(encoded, as_tensor(arrays["mean"]), as_tensor(arrays["components"]))
        return full_encoding(encoded, as_tensor(arrays["centroids"]), True) if "centroids" in arrays else encoded


METHODS: dict[str, type[Linear] | type[Fused] | type[Dictionary]] = {
    "ridge": Linear,
    "nearest_mean": Linear,
    "fused": Fused,
    "dictionary": Dictionary,
}


def fit_method(recipe: Recipe, features: Features, labels: np.ndarray) -> Method:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The number of unique classes")  # scikit-learn suspects a regression.
        return METHODS[recipe.method].fit(recipe, features, labels)
