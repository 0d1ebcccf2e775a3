"""Choose among ridge regression, the nearest centroid, `FusedRidge` and the paper's vote by cross-validation."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from torch import Tensor

from aristotelian.method.base import Classifier
from aristotelian.method.fitted import Features, FittedMethod, with_prefix
from aristotelian.method.linear.class_means import NearestCentroid
from aristotelian.method.linear.fused import FusedRidge
from aristotelian.method.linear.ridge import BalancedRidge
from aristotelian.method.paper.dictionary import CappedDictionary
from aristotelian.method.paper.distances import DISTANCES
from aristotelian.method.paper.hierarchical_encoder import HierarchicalEncoder
from aristotelian.method.selection.cross_validation import CVResult, assign_folds, cross_validate, take
from aristotelian.method.selection.groups import drop_near_duplicates
from aristotelian.method.spec import Column, MethodSpec

# The standard errors by which a candidate must beat the default. Of some forty, one would lead by two through chance.
_SIGNIFICANT = 2.5
POOLING_NAMES = {"mean": "patch mean", "cls": "CLS token", "sd": "standard deviation", "projected": "embedding"}


class SearchResult(NamedTuple):
    """The `best` method, and the `cv_results` by name, the default's first. With nothing held out there are none."""

    best: MethodSpec
    cv_results: dict[str, CVResult]


class MethodSearch(Classifier):
    """The method `search` as an estimator: it runs `search`, and fits the method that it picks.

    `X` holds `columns` side by side, and `widths` are theirs. The last column is the default method's.
    """

    def __init__(self, columns: Sequence[Column], widths: Sequence[int]) -> None:
        self.columns = columns
        self.widths = widths

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        vectors, labels = self._validated(X, y, dtype=[np.float64, np.float32])
        features = self._by_column(np.split(vectors[:, None], np.cumsum(self.widths)[:-1], axis=2))
        self.best_ = FittedMethod.fit(best_method(features, labels), features, labels)
        return self

    def forward(self, features: Tensor) -> Tensor:
        return self.best_.scores(self._by_column(features.split(list(self.widths), 1)))

    def _by_column(self, parts: Sequence[Any]) -> dict[Column, Any]:
        return {(layer, pooling): part for (layer, pooling), part in zip(self.columns, parts, strict=True)}

    def _state(self) -> dict[str, Any]:
        arrays, details = self.best_.stored()
        return super()._state() | {"best_": details} | {f"best/{name}": array for name, array in arrays.items()}

    def _restore(self, state: Mapping[str, Any]) -> None:
        super()._restore(state)
        self.best_ = FittedMethod.restore(with_prefix(state, "best/"), state["best_"])


def search(features: Features, labels: np.ndarray) -> SearchResult:
    """Keep the default, ridge regression on the last column, unless another method is significantly better.

    Ridge regression finds the best single column, and the other methods that read one column are tried there.
    """
    widths = {column: array.shape[2] for column, array in features.items()}
    singles = [ridge({column: widths[column]}) for column in reversed(widths)]
    if ((folds := assign_folds(labels)) < 0).all():
        return SearchResult(singles[0], {})
    results = {spec.name: cross_validate(spec, features, labels, folds) for spec in (*singles, ridge(widths))}
    default = results[singles[0].name]
    # A candidate can win only the images that the default gets wrong, so with too few of those none is significant.
    if (~default.correct).sum() >= _SIGNIFICANT**2:
        (column,) = max(singles, key=lambda spec: results[spec.name].correct.sum()).columns
        others = other_candidates(list(widths), column, features[column].shape[1])
        results |= {spec.name: cross_validate(spec, features, labels, folds) for spec in others}
    better = [result for result in results.values() if _is_better(result.correct, default.correct)]
    return SearchResult(max(better, key=lambda result: result.correct.sum(), default=default).spec, results)


def best_method(features: Features, labels: np.ndarray) -> MethodSpec:
    """Run `search` without the near-duplicates, which would inflate every accuracy."""
    rows = drop_near_duplicates(features, labels)
    return search(take(features, rows), labels[rows]).best


def best_layer(features: Features, labels: np.ndarray) -> MethodSpec:
    """Give the paper's all-way rule, Stage 2 with Euclidean votes, at the column where it cross-validates best."""
    rows, views = drop_near_duplicates(features, labels), next(iter(features.values())).shape[1]
    specs = [_vote(column, 2, "euclidean", views) for column in reversed(list(features))]
    distinct, folds = take(features, rows), assign_folds(labels[rows])
    return max(specs, key=lambda spec: cross_validate(spec, distinct, labels[rows], folds).correct.sum())


def ridge(widths: Mapping[Column, int]) -> MethodSpec:
    return MethodSpec(describe("ridge regression", list(widths)), list(widths), BalancedRidge(list(widths.values())))


def other_candidates(columns: Sequence[Column], best: Column, views: int) -> Iterator[MethodSpec]:
    """Yield `FusedRidge` on all the `columns`, and on the `best` one the nearest centroid and the paper's votes."""
    yield MethodSpec(describe("kernel ridge regression", columns), columns, FusedRidge(balanced=True))
    yield MethodSpec(describe("the nearest centroid", [best]), [best], NearestCentroid())
    for stage, metric in product((1, 2, 3), DISTANCES):
        yield _vote(best, stage, metric, views)


def describe(rule: str, columns: Sequence[Column]) -> str:
    """Name a method in words, such as "ridge regression on the CLS token of the final norm"."""
    layers, poolings = (list(dict.fromkeys(each)) for each in zip(*columns, strict=True))
    where = " to ".join(dict.fromkeys((layers[0], layers[-1]))).replace("norm", "the final norm")
    return f"{rule} on the {' and '.join(POOLING_NAMES[name] for name in poolings)} of {where}"


def _vote(column: Column, stage: int, metric: str, views: int) -> MethodSpec:
    name = describe(f"the paper's vote at Stage {stage} with the {metric} distance", [column])
    return MethodSpec(name, [column], CappedDictionary(metric=metric), HierarchicalEncoder(stage), views)


def _is_better(candidate: np.ndarray, default: np.ndarray) -> bool:
    """Say whether the candidate wins McNemar's test, on the images that only one of the two gets right."""
    won, lost = (candidate & ~default).sum(), (default & ~candidate).sum()
    return bool(won > lost and won - lost >= _SIGNIFICANT * np.sqrt(won + lost))
