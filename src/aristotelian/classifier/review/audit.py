"""Rank a model's examples by how likely their labels are wrong."""

import numpy as np
from scipy.special import softmax

from aristotelian.classifier.model.fitted import Model
from aristotelian.classifier.review.cards import Review
from aristotelian.classifier.review.relabelling import example_paths
from aristotelian.method.fitted import Features, FittedMethod
from aristotelian.method.selection.cross_validation import assign_folds, fold_masks
from aristotelian.method.selection.groups import find_groups
from aristotelian.method.spec import MethodSpec
from aristotelian.progress import progress

# Each round after the first is fitted without at most this share of the examples.
_ROUNDS, _DISTRUSTED = 3, 0.1


def audit(model: Model) -> Review:
    """Rank the examples by their `doubt`. One that cannot be held out has none, and comes last."""
    examples = model.examples
    labels = np.searchsorted(model.classes, examples.labels)
    probabilities = cleaned_probabilities(
        model.spec, examples.features, labels, examples.groups, model.head.logit_scale
    )
    rows, doubts = rank_by_doubt(probabilities, labels)
    suggested = np.where(np.isnan(doubts), labels, probabilities.argmax(1))
    columns = {
        "path": np.array(example_paths(examples), object),
        "label": examples.labels,
        "suggested": model.classes[suggested],
        "doubt": doubts,
    }
    return Review(rows, {name: column[rows] for name, column in columns.items()}, probabilities[rows])


def rank_by_doubt(probabilities: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Give the rows, the likeliest wrong label first, and each row's probability of being of another class."""
    own = probabilities[np.arange(len(labels)), labels]
    return np.argsort(own, kind="stable"), 1 - own


def cleaned_probabilities(
    spec: MethodSpec, features: Features, labels: np.ndarray, given: np.ndarray, logit_scale: float
) -> np.ndarray:
    """Give each example's out-of-fold probabilities, (N, classes), or NaN if it cannot be held out.

    Wrong labels mislead the fit that is to find them. So the scores are averaged over several rounds of
    cross-validation, each with new folds and without the examples that the earlier rounds doubt most.
    `given` has the user's name of each example's group, or "" for none.
    """
    # Near-duplicates would vouch for each other's label, and are held out together. Bursts are not, because holding
    # them out casts doubt on right labels. Giving every example a group keeps `find_groups` from looking for them.
    named = np.array([f"group {name}" if name else f"example {row}" for row, name in enumerate(given)])
    groups = find_groups(list(features.values())[-1][:, 0], labels, named)
    totals, counts = np.zeros((len(labels), labels.max() + 1)), np.zeros((len(labels), 1))
    trusted, random = np.ones(len(labels), bool), np.random.RandomState(0)
    for _ in progress(range(_ROUNDS), "Auditing", unit=" rounds"):
        for held_out in fold_masks(assign_folds(labels, random.permutation(groups.max() + 1)[groups])):
            method = FittedMethod.fit(spec, features, labels, _trusted_rows(~held_out, trusted, labels))
            totals[held_out] += method.scores_of(features, np.flatnonzero(held_out))
            counts[held_out] += 1
        probabilities = softmax(logit_scale * totals / np.maximum(counts, 1), axis=1)
        own = probabilities[np.arange(len(labels)), labels]
        trusted = (own >= np.quantile(own, _DISTRUSTED)) | (own == probabilities.max(1))
    return np.where(counts > 0, probabilities, np.nan)


def _trusted_rows(available: np.ndarray, trusted: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Mark the available examples that are trusted.

    A class that would lose most of its examples is more likely hard than mislabelled, and keeps them all.
    """
    hard = 2 * np.bincount(labels, available & trusted) < np.bincount(labels, available)
    return available & (trusted | hard[labels])
