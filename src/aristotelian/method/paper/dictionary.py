"""The supervised concept synthesis phase (section 4.2 of the paper)."""

import warnings
from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from torch import Tensor

from aristotelian.method.base import Classifier
from aristotelian.method.paper.distances import DISTANCES, fit_covariances
from aristotelian.method.paper.equations import project
from aristotelian.method.paper.lda import discriminant_axes
from aristotelian.method.paper.pairs import Pairs
from aristotelian.method.paper.unsupervised import row_keys
from aristotelian.method.paper.votes import vote_shares
from aristotelian.method.parameters import BOOLEAN, COUNT, RIDGE, check_parameters, one_of
from aristotelian.method.tensors import as_tensor
from aristotelian.method.threads import threads_to_fit

# Query-entry pairs in one step of `predict`, which bounds its memory at about 200 MB.
_PAIRS = 1 << 21


class ConceptDictionary(Classifier):
    """Classify encodings, (N, D), by the vote of their nearest labelled entries.

    Euclidean distance breaks ties between entries, and summed distance breaks ties between classes. The order of the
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
        metric, covariance = one_of(*DISTANCES), one_of("class", "pooled")
        check_parameters(self, n_neighbors=COUNT, metric=metric, lda=BOOLEAN, covariance=covariance, ridge=RIDGE)
        entries, numbers = self._validated(X, y)
        self._class_order, members = _canonical_order(entries, numbers)
        self._rows, self._sizes = np.concatenate(members), [len(rows) for rows in members]
        _warn_if_outvoted(self.classes_[self._class_order], self._sizes, self._k)
        entries = entries[self._rows]
        with threads_to_fit(len(entries)):
            self.centre_, self.axes_ = discriminant_axes(entries, self._sizes) if self.lda else (None, None)
        self._set_entries(self._concepts(as_tensor(entries)))
        return self

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """Give (Q, C) shares of the vote. The winner of a tie gets half a vote more, to agree with `predict`."""
        return self.scores(X)

    def forward(self, features: Tensor) -> Tensor:
        shares = vote_shares(*self._distances(features), self._sizes, self._k)[0]
        return shares[:, np.argsort(self._class_order).tolist()]

    def voters(self, query: Tensor) -> tuple[np.ndarray, np.ndarray]:
        """Give the fitted rows that vote on one (1, D) query, the nearest first, and their distances."""
        measured, pairs = self._distances(query)
        distances = measured[0, 0].numpy()
        nearest = np.lexsort((pairs.squared[0, 0].numpy(), distances))[: self._k]
        return self._rows[nearest], distances[nearest]

    @property
    def _k(self) -> int:
        return self.n_neighbors

    @property
    def _chunk(self) -> int:
        return max(1, _PAIRS // sum(self._sizes))

    def _state(self) -> dict[str, Any]:
        layout = {"rows": self._rows, "sizes": self._sizes, "class_order": self._class_order}
        return super()._state() | layout | {"entries": self._entries[0].numpy()}

    def _restore(self, state: Mapping[str, Any]) -> None:
        super()._restore(state)
        self._rows, self._sizes, self._class_order = state["rows"], state["sizes"], state["class_order"]
        self._set_entries(as_tensor(state["entries"])[None])

    def _set_entries(self, concepts: Tensor) -> None:
        self._entries, self._covariances = concepts, None
        if self.metric == "mahalanobis":
            self._covariances = fit_covariances(concepts, self._sizes, self.ridge, self.covariance == "pooled")

    def _distances(self, encodings: Tensor) -> tuple[Tensor, Pairs]:
        """Measure the (1, Q, N) distances. Entry i was row `_rows[i]` of the fitted encodings."""
        pairs = Pairs(self._concepts(encodings), self._entries)
        return DISTANCES[self.metric](pairs, self._covariances), pairs

    def _concepts(self, encodings: Tensor) -> Tensor:
        """Apply the LDA, if there is one, and add the batch axis that the tensor functions expect."""
        if self.centre_ is None or self.axes_ is None:
            return encodings[None]
        return project(encodings[None], as_tensor(self.centre_), as_tensor(self.axes_))


class CappedDictionary(ConceptDictionary):
    """A `ConceptDictionary` whose k is capped at the size of its smallest class, so that every class can win."""

    @property
    def _k(self) -> int:
        return min(self.n_neighbors, *self._sizes)


class UncentredDictionary(ConceptDictionary):
    """LDA with no centring, as Equation 6 writes it. This changes only the cosine distance."""

    def _concepts(self, encodings: Tensor) -> Tensor:
        assert self.axes_ is not None
        return encodings[None] @ as_tensor(self.axes_).mT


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
    """Order the class numbers, and each class's rows, by the entries' values alone.

    Rounding and ties then give the same result however the data was shuffled or named.
    """
    _, ranks = np.unique(row_keys(entries), return_inverse=True)
    members = np.split(np.lexsort((ranks, numbers)), np.cumsum(np.bincount(numbers))[:-1])
    order = sorted(range(len(members)), key=lambda number: ranks[members[number]].tolist())
    return order, [members[number] for number in order]
