"""The supervised concept synthesis phase (section 4.2 of the paper)."""

import warnings
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data
from torch import Tensor

from aristotelian.method.distances import METRICS, fit_covariances
from aristotelian.method.encoding import project
from aristotelian.method.lda import discriminant_axes
from aristotelian.method.pairs import Pairs
from aristotelian.method.tensors import as_tensor
from aristotelian.method.unsupervised import row_keys
from aristotelian.method.votes import vote_shares

# Query-entry pairs in one step of `predict`, which bounds its memory at about 200 MB.
_PAIRS = 1 << 21


class ConceptDictionary(ClassifierMixin, BaseEstimator):
    """Classify encodings, (N, D), by the vote of their nearest labelled entries.

    Equally distant entries go by Euclidean distance, and tied votes by summed distance. The order of the
    entries and the names of the classes change no prediction.

    Parameters
    ----------
    n_neighbors : int
        k, capped at the number of entries. Every vote counts the same, so a class with far fewer than k
        entries is outvoted by larger ones.
    metric : {"mahalanobis", "euclidean", "cosine"}
    lda : bool
        Whether to project onto the discriminant axes first (Equation 6).
    covariance : {"class", "pooled"}
        Whether the Mahalanobis distance to an entry uses its own class's covariance, or all classes' together.
    ridge : float
        Added to that covariance's diagonal, as a fraction of the mean variance within classes.

    Attributes
    ----------
    classes_ : (C,) array
    centre_ : (D,) array
    axes_ : (m, D) array, m < C
        The LDA projection; both are None without `lda`.
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "n_neighbors": [Interval(Integral, 1, None, closed="left")],
        "metric": [StrOptions(set(METRICS))],
        "lda": ["boolean"],
        "covariance": [StrOptions({"class", "pooled"})],
        "ridge": [Interval(Real, 1e-8, None, closed="left")],
    }

    centre_: np.ndarray | None
    axes_: np.ndarray | None

    def __init__(
        self,
        n_neighbors: int = 15,
        metric: str = "mahalanobis",
        lda: bool = True,
        covariance: str = "class",
        ridge: float = 0.01,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.metric = metric
        self.lda = lda
        self.covariance = covariance
        self.ridge = ridge

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        self._validate_params()
        entries, labels = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(labels)
        self.classes_, numbers = np.unique(labels, return_inverse=True)
        self._class_order, members = _canonical_order(entries, numbers)
        entries, sizes = entries[np.concatenate(members)], [len(rows) for rows in members]
        _warn_if_outvoted(self.classes_[self._class_order], sizes, self.n_neighbors)
        self.centre_, self.axes_ = discriminant_axes(entries, sizes) if self.lda else (None, None)
        self._rows = np.concatenate(members)
        return self._hold(self._concepts(as_tensor(entries)), sizes)

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """(Q, C) shares of the vote. The winner of a tie gets half a vote more, to agree with `predict`."""
        check_is_fitted(self)
        queries = validate_data(self, X, dtype=[np.float64, np.float32], reset=False)
        shares = np.empty((len(queries), len(self.classes_)))
        step = max(1, _PAIRS // sum(self._sizes))
        for start in range(0, len(queries), step):
            shares[start : start + step] = self._shares(as_tensor(queries[start : start + step])).numpy()
        return shares

    def predict(self, X: ArrayLike) -> np.ndarray:
        winners = self.predict_proba(X).argmax(axis=1)
        return self.classes_[winners]

    def _hold(self, concepts: Tensor, sizes: list[int]) -> Self:
        self._entries, self._sizes, self._covariances = concepts, sizes, None
        if self.metric == "mahalanobis":
            self._covariances = fit_covariances(concepts, sizes, self.ridge, self.covariance == "pooled")
        return self

    def _distances(self, encodings: Tensor) -> tuple[Tensor, Pairs]:
        """(1, Q, N) by the metric. Entry i was row `_rows[i]` of the fitted encodings."""
        pairs = Pairs(self._concepts(encodings), self._entries)
        return METRICS[self.metric](pairs, self._covariances), pairs

    def _shares(self, encodings: Tensor) -> Tensor:
        shares = vote_shares(*self._distances(encodings), self._sizes, self.n_neighbors)[0]
        return shares[:, np.argsort(self._class_order).tolist()]

    def _concepts(self, encodings: Tensor) -> Tensor:
        """A batch of one, as the tensor functions take it."""
        if self.centre_ is None or self.axes_ is None:
            return encodings[None]
        return project(encodings[None], as_tensor(self.centre_), as_tensor(self.axes_))


def _warn_if_outvoted(classes: np.ndarray, sizes: list[int], k: int) -> None:
    least = min(sizes)
    # At best, no class gets more votes than the smallest has entries.
    if min(k, sum(sizes)) > least * len(sizes):
        warnings.warn(
            f"Class {classes[sizes.index(least)]} has {least} entries, too few to win a vote of {min(k, sum(sizes))}. "
            f"Set n_neighbors to {2 * least - 1} or less.",
            stacklevel=3,
        )


def _canonical_order(entries: np.ndarray, numbers: np.ndarray) -> tuple[list[int], list[np.ndarray]]:
    """The class numbers and each class's rows, ordered by the entries' values alone.

    Every sum then runs in one order and every last tie falls one way, however the data was shuffled or named.
    """
    _, ranks = np.unique(row_keys(entries), return_inverse=True)
    members = np.split(np.lexsort((ranks, numbers)), np.cumsum(np.bincount(numbers))[:-1])
    order = sorted(range(len(members)), key=lambda number: ranks[members[number]].tolist())
    return order, [members[number] for number in order]
