"""Our method: ridge regression on several layers and backbones, informed by copies, names and unlabelled images."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.preprocessing import normalize
from sklearn.utils.validation import check_is_fitted

from aristotelian.errors import AristotelianError
from aristotelian.method.linear import self_training
from aristotelian.method.linear.base import LinearClassifier
from aristotelian.method.linear.embedding_trust import RAMPS, last_share, separation_share
from aristotelian.method.linear.name_prior import name_weights
from aristotelian.method.linear.steady_ridge import SteadyRidge
from aristotelian.method.linear.whitening import whitening
from aristotelian.method.parameters import BOOLEAN, LIST_OR_NONE, check_parameters, one_of
from aristotelian.method.threads import threads_to_fit

ROLES = ("layer", "last", "other", "projected")
# What each further embedding weighs beside all of the first backbone.
_OTHER = 0.8
# What all the copies weigh beside all the examples: in the regression, and in the whitening.
_STEADINESS, _IN_WHITENING = 2.0, 0.5
# A class of this many examples is about the camera if it has no held-out skill, but this much in the first layers.
_FEWEST_TO_TELL, _CAMERA_SKILL = 3, 0.15
_CAMERA_PENALTY = 0.1


class _Fit(NamedTuple):
    """A regression on the columns, after each one's projection."""

    ridge: SteadyRidge
    projections: list[np.ndarray]

    @property
    def weights(self) -> np.ndarray:
        """The (D, C) weights of the features themselves."""
        parts = np.split(self.ridge.solution, np.cumsum([each.shape[1] for each in self.projections])[:-1])
        return np.concatenate([each @ part for each, part in zip(self.projections, parts, strict=True)])


class _Solved(NamedTuple):
    """The `steady` fit, and the one that the classes `about_camera` use. `centre` is the mean of their rows."""

    steady: _Fit
    camera: _Fit
    about_camera: np.ndarray
    centre: np.ndarray
    share: float


class InformedRidge(LinearClassifier):
    """Ridge regression on a blend of a backbone's last embedding, its earlier layers and other backbones' embeddings.

    The examples show how far to trust the last embedding, so there is nothing to tune. `fit` can also learn from
    altered copies of images, from the classes' names and from unlabelled images.

    Parameters
    ----------
    widths : list of int or None
        The widths of the columns that `X` holds side by side. With None, `X` is the last embedding alone.
    roles : list of str or None
        What each column is: an earlier "layer", best its pooling `sd`; the "last" embedding; an "other"
        backbone's; or one that is "projected" to the space of a text tower. With None, the last column is the last
        embedding, and the others are layers.
    balanced : bool
        Whether a rare class counts as much as a common one.
    pooling : "cls" or "mean"
        Whether the last embedding is a CLS token or a mean over patches.

    Attributes
    ----------
    share_ : float
        The last embedding's share of the first backbone's part, from 0 to 1.
    about_camera_ : (C,) array of bool
        The classes that little but lighting, blur or compression sets apart. The first layers score them.
    used_names_ : bool
        Whether the examples bore out the names.
    n_pseudo_labelled_ : int
    """

    def __init__(
        self,
        widths: Sequence[int] | None = None,
        roles: Sequence[str] | None = None,
        balanced: bool = True,
        pooling: str = "cls",
    ) -> None:
        self.widths = widths
        self.roles = roles
        self.balanced = balanced
        self.pooling = pooling

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        copies: ArrayLike | None = None,
        names: ArrayLike | None = None,
        unlabelled: ArrayLike | None = None,
    ) -> Self:
        """Fit on (N, D) examples.

        `copies`, (K, 2, D), are pairs of an image and an altered copy, which should score alike. `names`, (C, P), are
        the classes' text embeddings for the projected columns, in the order of `classes_`, with zeros for no name.
        `unlabelled`, (M, D), may be of any classes, in any numbers.
        """
        check_parameters(self, widths=LIST_OR_NONE, roles=LIST_OR_NONE, balanced=BOOLEAN, pooling=one_of(*RAMPS))
        features, numbers = self._validated(X, y, dtype=[np.float64, np.float32])
        with threads_to_fit(len(numbers)):
            steady, camera, self.about_camera_, centre, self.share_ = self._solve(features, numbers, copies, unlabelled)
            weights, bias = steady.weights, self._bias(steady.ridge, numbers)
            if self.about_camera_.any():
                weights = np.where(self.about_camera_, camera.weights, weights)
                bias = np.where(self.about_camera_, self._bias(camera.ridge, numbers), bias)
        named = self._name_weights(features, numbers, names)
        self._set_weights(weights + named, centre, bias)
        self.used_names_, self.n_pseudo_labelled_ = bool(named.any()), len(steady.ridge) - len(numbers)
        return self

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """Give (Q, C) scores. With two classes it gives the second one's lead, as scikit-learn's classifiers do."""
        scores = self.scores(X)
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def contributions(
        self, X: ArrayLike, y: ArrayLike, query: ArrayLike, label: Any, **given: Any
    ) -> tuple[np.ndarray, np.ndarray, dict[str, float]]:
        """Split the score of `label` for one (D,) query among the examples, and again among the columns.

        `X`, `y` and `given` must be what it was fitted on. The columns' parts add up to the score, less the class's
        `bias_`. So do the examples' together with the third result, the parts of "names" and "unlabelled" images.
        """
        check_is_fitted(self)
        features, numbers = np.asarray(X, self.weights_.dtype), np.searchsorted(self.classes_, y)
        chosen, offset = self.classes_.tolist().index(label), np.asarray(query) - self.centre_
        solved = self._solve(features, numbers, given.get("copies"), given.get("unlabelled"))
        ridge, projections = solved.camera if solved.about_camera[chosen] else solved.steady
        parts = ridge.influences(self._project(projections, self.centre_, [np.asarray(query)[None]])[0], chosen)
        others = {
            "names": offset @ self._name_weights(features, numbers, given.get("names"))[:, chosen],
            "unlabelled": parts[len(numbers) :].sum(),
        }
        by_column = np.array([piece.sum() for piece in self._split(offset * self.weights_[:, chosen])])
        return parts[: len(numbers)], by_column, {name: float(part) for name, part in others.items() if part}

    def _solve(
        self, features: np.ndarray, numbers: np.ndarray, copies: ArrayLike | None, unlabelled: ArrayLike | None
    ) -> _Solved:
        (count, width), columns = features.shape, self._split(features)
        pairs = self._checked("copies", copies, (2, width), features.dtype)
        others = self._checked("unlabelled", unlabelled, (width,), features.dtype)
        roles, weights = self._layout(width)[1], self._weights(numbers).astype(features.dtype)
        embeddings = normalize(columns[last := roles.index("last")].astype(np.float64))
        others = others[self_training.is_familiar(self._split(others)[last], embeddings)]
        # A layer whose map has one position has no standard deviation.
        roles = [role if np.ptp(column, axis=0).any() else "" for role, column in zip(roles, columns, strict=True)]
        layers = [place for place, role in enumerate(roles) if role == "layer"]
        share = max(last_share(embeddings, self.pooling, 1), separation_share(embeddings, numbers)) if layers else 1.0
        shares = [
            {"layer": (1 - share) / max(1, len(layers)), "last": share, "": 0}.get(role, _OTHER) for role in roles
        ]
        centre, changes = weights @ features / count, (pairs[:, 1] - pairs[:, 0]) / max(1, len(pairs)) ** 0.5
        more = np.r_[others - centre, changes * (_IN_WHITENING * (count + len(others))) ** 0.5]
        projections = self._projections(features, weights, more, shares)
        changes *= (_STEADINESS * count) ** 0.5
        # Whitened layers need little penalty, until the examples are so many that a fit follows noise.
        penalty = max(0.03 + 0.7 * share**2, min(1, count / 500) ** 2)
        ridge = SteadyRidge(self._project(projections, centre, [features], changes), numbers, weights, penalty)
        weak = np.bincount(numbers) >= _FEWEST_TO_TELL
        if layers and (weak := weak & (ridge.skill() < 0)).any():
            camera = self._first_layers(features, numbers, layers[: max(1, len(layers) // 4)])
            if (about_camera := weak & (camera.ridge.skill() > _CAMERA_SKILL)).any():
                # Scores that do not see the camera would give unlabelled images wrong labels.
                return _Solved(_Fit(ridge, projections), camera, about_camera, centre, share)
            del camera
        for part in self_training.ROUNDS if len(others) else ():
            scores = self._project(projections, centre, [others]) @ ridge.solution
            del ridge  # It holds a copy of the features.
            rows, guessed = self_training.surest(scores, part)
            labels, trust = np.r_[numbers, guessed], np.r_[np.ones(count), self_training.trust(guessed, numbers)]
            weights = self._weights(labels, trust).astype(features.dtype)
            centre = (weights[:count] @ features + weights[count:] @ others[rows]) / weights.sum()
            ridge = SteadyRidge(
                self._project(projections, centre, [features, others[rows]], changes), labels, weights, penalty
            )
        steady = _Fit(ridge, projections)
        return _Solved(steady, steady, np.zeros_like(weak), centre, share)

    def _first_layers(self, features: np.ndarray, numbers: np.ndarray, places: list[int]) -> _Fit:
        """Fit only the columns at `places`, with no copies. They show the camera best."""
        weights = self._weights(numbers).astype(features.dtype)
        shares = [float(place in places) for place in range(len(self._split(features)))]
        projections = self._projections(features, weights, features[:0], shares)
        rows = self._project(projections, weights @ features / len(features), [features])
        return _Fit(SteadyRidge(rows, numbers, weights, _CAMERA_PENALTY), projections)

    def _projections(
        self, features: np.ndarray, weights: np.ndarray, more: np.ndarray, shares: Sequence[float]
    ) -> list[np.ndarray]:
        """Give each column's projection, under which it has its share of the examples' mean squared length of 1.

        Layers are whitened, by the examples and by `more` rows that are centred already.
        """
        roles, count, projections = self._layout(features.shape[1])[1], len(features), []
        for role, share, column, extra in zip(roles, shares, self._split(features), self._split(more), strict=True):
            if not share:
                projections.append(np.zeros((column.shape[1], 1), column.dtype))
                continue
            centred = np.sqrt(weights)[:, None] * (column - weights @ column / count)
            axes = (
                whitening(np.r_[centred, extra], count)
                if role == "layer"
                else np.eye(column.shape[1], dtype=column.dtype)
            )
            length = float(np.linalg.norm(centred @ axes)) / count**0.5
            projections.append(axes * (share / sum(shares)) ** 0.5 / (length or 1))
        return projections

    def _bias(self, ridge: SteadyRidge, numbers: np.ndarray) -> np.ndarray:
        sizes = np.bincount(numbers)
        if not self.balanced:
            return ridge.shares - 1 / len(sizes)
        return ridge.balancing_bias(len(numbers)) if sizes.min() < sizes.max() else np.zeros(len(sizes))

    def _name_weights(self, features: np.ndarray, numbers: np.ndarray, names: ArrayLike | None) -> np.ndarray:
        widths, roles = self._layout(features.shape[1])
        weights = np.zeros((features.shape[1], len(self.classes_)), features.dtype)
        if names is not None:
            shared = np.repeat([role == "projected" for role in roles], widths)
            texts = self._checked("names", names, (int(shared.sum()),), features.dtype)
            if len(texts) != len(self.classes_):
                raise AristotelianError(f"`names` has {len(texts)} rows, and there are {len(self.classes_)} classes.")
            own, hits = self._weights(numbers), np.eye(len(texts))[numbers]
            roots, targets = np.sqrt(own)[:, None], hits - own @ hits / len(own)
            embeddings = features[:, shared]
            weights[shared] = name_weights(roots * (embeddings - own @ embeddings / len(own)), roots * targets, texts)
        return weights

    def _weights(self, numbers: np.ndarray, trust: np.ndarray | None = None) -> np.ndarray:
        """Weigh the rows by `trust`, and so that all classes weigh the same if they are to be balanced."""
        trust = np.ones(len(numbers)) if trust is None else trust
        totals = np.bincount(numbers, trust)
        return trust * totals.mean() / totals[numbers] if self.balanced else trust

    def _project(
        self,
        projections: Sequence[np.ndarray],
        centre: np.ndarray,
        blocks: Sequence[np.ndarray],
        changes: np.ndarray | None = None,
    ) -> np.ndarray:
        """Centre and project the `blocks` of rows into one array, with any `changes` below them."""
        changes, ends = (
            blocks[0][:0] if changes is None else changes,
            np.cumsum([each.shape[1] for each in projections]),
        )
        rows = np.empty((sum(map(len, blocks)) + len(changes), ends[-1]), projections[0].dtype)
        targets, pieces = np.split(rows, ends[:-1], axis=1), map(self._split, (centre, changes, *blocks))
        for target, projection, middle, change, *columns in zip(targets, projections, *pieces, strict=True):
            target[:] = np.concatenate([*(column - middle for column in columns), change]) @ projection
        return rows

    def _split(self, rows: np.ndarray) -> list[np.ndarray]:
        return np.split(rows, np.cumsum(self._layout(rows.shape[-1])[0])[:-1], axis=-1)

    def _layout(self, width: int) -> tuple[list[int], list[str]]:
        widths = [width] if self.widths is None else list(self.widths)
        roles = [*["layer"] * (len(widths) - 1), "last"] if self.roles is None else list(self.roles)
        if sum(widths) != width or min(widths) < 1:
            raise AristotelianError(f"`widths` should be positive and add up to the {width} features of X.")
        if len(roles) != len(widths) or roles.count("last") != 1 or set(roles) - set(ROLES):
            raise AristotelianError(f"`roles` should have one of {', '.join(ROLES)} for each column, and one last.")
        return widths, roles

    @staticmethod
    def _checked(name: str, given: ArrayLike | None, shape: tuple[int, ...], dtype: np.dtype) -> np.ndarray:
        rows = np.empty((0, *shape), dtype) if given is None else np.asarray(given, dtype)
        if rows.shape[1:] != shape or not np.isfinite(rows).all():
            raise AristotelianError(f"Each row of `{name}` should be finite, with the shape {shape}.")
        return rows
