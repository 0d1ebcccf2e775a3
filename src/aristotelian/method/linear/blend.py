"""Ridge regression on a blend of a backbone's last embedding and its earlier layers."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from aristotelian.errors import AristotelianError
from aristotelian.method.linear.base import LinearClassifier
from aristotelian.method.linear.embedding_trust import RAMPS, last_share
from aristotelian.method.linear.ridge import RidgeSystem
from aristotelian.method.linear.steady_ridge import LONE_CORRECTION
from aristotelian.method.linear.whitening import whitening
from aristotelian.method.parameters import BOOLEAN, COUNT, LIST_OR_NONE, check_parameters, one_of
from aristotelian.method.threads import threads_to_fit


class _Examples(NamedTuple):
    """Examples after centring and projection. Each row is multiplied by the root of its weight, which is in `roots`."""

    rows: np.ndarray
    roots: np.ndarray
    centre: np.ndarray
    projections: list[np.ndarray]
    share: float


class BlendedRidge(LinearClassifier):
    """Ridge regression on the last embedding of a backbone, blended with its earlier layers.

    The last embedding serves images like those that the backbone was trained on, and earlier layers serve unusual
    ones. The examples themselves show which kind they are, so there is nothing to tune.

    Parameters
    ----------
    widths : list of int or None
        The widths of the columns that `X` holds side by side. The last column is the backbone's last embedding, and
        the others are earlier features, best each layer's pooling `sd`. With None, `X` is the last embedding alone.
    balanced : bool
        Whether a rare class counts as much as a common one.
    views : int
        How many consecutive rows are views of one image.
    pooling : "cls" or "mean"
        Whether the last embedding is a CLS token or a mean over patches.

    Attributes
    ----------
    share_ : float
        The last embedding's share of the blend, from 0 to 1.
    penalty_ : float
    bias_ : (C,) array
        What is added to each class's score to make up for its size. It is zero if the classes are equal in size.
    """

    def __init__(
        self, widths: Sequence[int] | None = None, balanced: bool = True, views: int = 1, pooling: str = "cls"
    ) -> None:
        self.widths = widths
        self.balanced = balanced
        self.views = views
        self.pooling = pooling

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        check_parameters(self, widths=LIST_OR_NONE, balanced=BOOLEAN, views=COUNT, pooling=one_of(*RAMPS))
        features, numbers = self._validated(X, y, dtype=[np.float64, np.float32])
        with threads_to_fit(len(numbers)):
            self._fit(features, numbers)
        return self

    def _fit(self, features: np.ndarray, numbers: np.ndarray) -> None:
        examples = self._project(features, numbers)
        self.share_, self.penalty_ = examples.share, _penalty(examples.share, len(numbers) // self.views)
        targets = self._targets(numbers, examples.roots)
        system = RidgeSystem(examples.rows, self.penalty_)
        solution = system.solve(targets)
        parts = np.split(solution, np.cumsum([each.shape[1] for each in examples.projections])[:-1])
        weights = np.concatenate([each @ part for each, part in zip(examples.projections, parts, strict=True)])
        sizes = np.bincount(numbers)
        if not self.balanced:
            bias = sizes / len(numbers) - 1 / len(sizes)
        elif sizes.min() < sizes.max():
            bias = self._balancing_bias(system, targets, solution, examples.roots, sizes[numbers])
        else:
            bias = np.zeros(len(sizes))
        self._set_weights(weights, examples.centre, bias)

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """Give (Q, C) scores. With two classes it gives the second one's lead, as scikit-learn's classifiers do."""
        scores = self.scores(X)
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def contributions(self, X: ArrayLike, y: ArrayLike, query: ArrayLike, label: Any) -> tuple[np.ndarray, np.ndarray]:
        """Split the score of `label` for one (D,) query among the examples, and again among the columns.

        `X` and `y` must be what it was fitted on. Each array adds up to the score, less the class's `bias_`.
        """
        check_is_fitted(self)
        features, numbers = np.asarray(X), np.searchsorted(self.classes_, np.asarray(y))
        chosen, offset = self.classes_.tolist().index(label), np.asarray(query) - self.centre_
        examples = self._project(features.astype(self.weights_.dtype, copy=False), numbers)
        pieces = zip(self._split(offset), examples.projections, strict=True)
        projected = np.concatenate([piece @ projection for piece, projection in pieces]).astype(examples.rows.dtype)
        targets = self._targets(numbers, examples.roots, [chosen])
        coefficients = RidgeSystem(examples.rows, self.penalty_).dual_coefficients(targets)[:, 0]
        by_column = [piece.sum() for piece in self._split(offset * self.weights_[:, chosen])]
        return coefficients * (examples.rows @ projected), np.array(by_column)

    def _split(self, features: np.ndarray) -> list[np.ndarray]:
        widths = [features.shape[-1]] if self.widths is None else list(self.widths)
        if sum(widths) != features.shape[-1] or min(widths) < 1:
            raise AristotelianError(
                f"`widths` should be positive and add up to the {features.shape[-1]} features of X."
            )
        return np.split(features, np.cumsum(widths)[:-1], axis=-1)

    def _project(self, features: np.ndarray, numbers: np.ndarray) -> _Examples:
        if len(numbers) % self.views or (numbers.reshape(-1, self.views) != numbers[:: self.views, None]).any():
            raise AristotelianError(f"With `views` at {self.views}, X needs that many consecutive rows for each image.")
        sizes, count = np.bincount(numbers), len(numbers)
        weights = count / (len(sizes) * sizes[numbers]) if self.balanced else np.ones(count)
        roots, centre = (
            np.sqrt(weights, dtype=features.dtype)[:, None],
            weights.astype(features.dtype) @ features / count,
        )
        *earlier, last = columns = self._split(features)
        # A layer whose map has one position has no standard deviation.
        varying = [np.ptp(column, axis=0).any() for column in earlier]
        share = last_share(last[:: self.views], self.pooling) if any(varying) else 1.0
        shares = [(1 - share) / sum(varying) if varies else 0.0 for varies in varying] + [share]
        rows, projections, end = (
            np.empty((count, sum(min(column.shape) for column in earlier) + last.shape[1]), features.dtype),
            [],
            0,
        )
        for column, middle, own in zip(columns, self._split(centre), shares, strict=True):
            centred = roots * (column - middle)
            projection = whitening(centred) if column is not last else _scaling(centred)
            projections.append(own**0.5 * projection)
            start, end = end, end + projection.shape[1]
            rows[:, start:end] = centred @ projections[-1]
        return _Examples(rows[:, :end], roots, centre, projections, share)

    def _targets(self, numbers: np.ndarray, roots: np.ndarray, classes: Sequence[int] | None = None) -> np.ndarray:
        """Give centred one-hot labels, weighted as the examples are."""
        hits = (numbers[:, None] == (range(len(self.classes_)) if classes is None else classes)).astype(roots.dtype)
        hits -= np.square(roots.T) @ hits / len(numbers)
        hits *= roots
        return hits

    def _balancing_bias(
        self, system: RidgeSystem, targets: np.ndarray, solution: np.ndarray, roots: np.ndarray, sizes: np.ndarray
    ) -> np.ndarray:
        """Find the bias that gives every class the same mean score, over held-out examples that are weighted by class.

        Weights alone do not balance a fit that reproduces its examples: a rare class still scores low on new images.
        """
        grouped = roots.reshape(-1, self.views, 1)
        # The intercept adds its own leverage to that of the centred features.
        remainders = np.eye(self.views) - system.leverages(self.views) - grouped * grouped.mT / len(roots)
        # A leave-one-out residual is the fitted one divided by its remainder. The targets' own mean is zero.
        trust = np.where(sizes == self.views, LONE_CORRECTION, 1).reshape(grouped.shape)
        factors = np.linalg.solve(remainders, trust * grouped).ravel().astype(targets.dtype)
        return (factors @ targets - (factors @ system.inputs) @ solution) / len(roots)


def _scaling(centred: np.ndarray) -> np.ndarray:
    """Give the projection that only scales the rows, to a mean squared length of 1."""
    length = np.sqrt(np.einsum("ij,ij->", centred, centred) / len(centred))
    return np.eye(centred.shape[1], dtype=centred.dtype) / (length or 1)


def _penalty(share: float, images: int) -> float:
    """Choose the penalty. Whitened layers need little, until the examples are so many that a fit follows noise."""
    return max(0.03 + 0.7 * share**2, min(1, images / 2000))
