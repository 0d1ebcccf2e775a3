"""The scores of a model on held-out images, in percent, each with a 95% interval."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.stats import rankdata

from aristotelian.classifier.model.held_out import class_weights
from aristotelian.images.labels.listing import counted
from aristotelian.protocols.intervals import grouped_interval, wilson_interval
from aristotelian.protocols.measures import one_against_rest_auc

Interval = tuple[float, float, float]
_BINS = 10
_TITLES = {"accuracy": "Accuracy", "balanced_accuracy": "Balanced accuracy", "macro_f1": "Macro F1", "auc": "AUC"}
# What is said of the images that were scored, and after the name of each score.
_SCORED = {
    "unseen": ("", ""),
    "seen": (" that the model has seen, which says nothing of new ones", " on seen images"),
    "unchecked": (", which the model may have seen", " on images that it may have seen"),
}


def metrics(
    truth: np.ndarray,
    probabilities: np.ndarray,
    groups: np.ndarray,
    classes: Sequence[Any],
    winners: np.ndarray | None = None,
) -> dict[str, Any]:
    """Give the content of `metrics.json`. Only images of different `groups` count as independent.

    `truth` holds positions in `classes`. The columns of `probabilities` are the first classes, and any further class is
    one that the model lacks. Every mean over classes is over those that occur in `truth`. `winners` are the
    predicted classes, if those are not the likeliest.
    """
    predicted = probabilities.argmax(1) if winners is None else winners
    groups = np.unique(groups, return_inverse=True)[1]
    hits, weights = predicted == truth, class_weights(truth)
    sizes, claimed, found = (np.bincount(each, minlength=len(classes)) for each in (truth, predicted, truth[hits]))
    scores = {
        "accuracy": grouped_interval(hits, groups, np.ones(len(hits))),
        "balanced_accuracy": grouped_interval(hits, groups, weights),
        "macro_f1": _interval(*_macro_f1(truth, predicted, sizes, claimed, found), groups, weights),
        "auc": _interval(*_auc(truth, probabilities), groups, weights) if np.count_nonzero(sizes) > 1 else None,
    }
    return {
        "images": len(truth),
        **{name: each and _rounded(each[0]) for name, each in scores.items()},
        "intervals": {name: each and [_rounded(end) for end in each[1:]] for name, each in scores.items()},
        "majority_accuracy": _percent(sizes.max(), len(truth)),
        "classes": {
            label: {"images": int(size), "precision": _percent(right, named), "recall": _percent(right, size)}
            for label, size, named, right in zip(classes, sizes, claimed, found, strict=True)
        },
    }


def describe_metrics(scores: dict[str, Any]) -> list[str]:
    """Put the content of `metrics.json` into a few lines. Each score says so if it is not that of unseen images."""
    images, which = _SCORED[scores["scored"]]
    lines = [
        f"Scored {counted(scores['images'], 'image')}{images}. Always answering the commonest class would get "
        f"{scores['majority_accuracy']:.1f}%."
    ]
    for name, title in _TITLES.items():
        if ends := scores["intervals"][name]:
            lines.append(f"{title}{which}: {scores[name]:.1f}% (95% interval {ends[0]:.1f} to {ends[1]:.1f}).")
    if scores["calibration_error"] is not None:
        lines.append(f"Calibration error{which}: {scores['calibration_error']:.1f}%.")
    lines += [_describe_promise(each, scores["answered"], which) for each in scores["promises"]]
    if other := scores["with_own_priors"]:
        lines.append(
            "These images' mix of classes is far from the one that the model assumes. If it is the mix in use, "
            f"`decide --priors` alone would give an accuracy of about {other['accuracy']:.0f}%, and a balanced "
            f"accuracy of {other['balanced_accuracy']:.0f}%."
        )
    return lines


def calibration_error(confidences: np.ndarray, hits: np.ndarray) -> float | None:
    """Give the expected calibration error in ten equal bins, or None if there are no confidences."""
    if np.isnan(confidences).any():
        return None
    bins = np.minimum(confidences * _BINS, _BINS - 1).astype(int)
    return _rounded(100 * np.abs(np.bincount(bins, hits - confidences)).sum() / len(hits))


def _describe_promise(promise: dict[str, Any], answered: float | None, which: str) -> str:
    promised, measured = promise["promised"], promise["measured"]
    if promise["kind"] == "recall":
        subject, found, untested = f"to find {promised:g}% of {promise['class']!r}", "it found", "none was scored"
    else:
        subject = f"of an error of at most {promised:g}%" + ", made for another mix of classes," * promise["other_mix"]
        found, untested = f"it answered {answered:.1f}% of the images, with an error of", "no image was answered"
    if promise["held"] is None:
        return f"The promise {subject} is untested, because {untested if measured is None else 'no image is new'}."
    low, high = promise["interval"]
    verdict = "held" if promise["held"] else "was missed, perhaps by luck" if low <= promised <= high else "was broken"
    return f"The promise {subject} {verdict}{which}: {found} {measured:.1f}% (95% interval {low:.1f} to {high:.1f})."


def _macro_f1(
    truth: np.ndarray, predicted: np.ndarray, sizes: np.ndarray, claimed: np.ndarray, found: np.ndarray
) -> tuple[float, np.ndarray]:
    """Give the mean F1 score, and each image's influence on it."""
    totals, count = np.maximum(sizes + claimed, 1), np.count_nonzero(sizes)
    scores = 2 * found / totals
    influences = (2 * (truth == predicted) - scores[truth]) / totals[truth] - (scores / totals)[predicted]
    return scores.sum() / count, influences / count


def _auc(truth: np.ndarray, probabilities: np.ndarray) -> tuple[float, np.ndarray]:
    """Give the mean one-against-rest AUC, and each image's influence on it (DeLong et al., 1988)."""
    areas, influences = [], np.zeros(len(truth))
    for label in np.unique(truth):
        scores = probabilities[:, label] if label < probabilities.shape[1] else np.zeros(len(truth))
        ranks, members = rankdata(scores), truth == label
        # For each image, the share of the other side that it outscores. A tie counts as half.
        above = (ranks[members] - rankdata(scores[members])) / (~members).sum()
        below = 1 - (ranks[~members] - rankdata(scores[~members])) / members.sum()
        areas.append(one_against_rest_auc(ranks[:, None], members[:, None])[0])
        influences[members] += (above - areas[-1]) / len(above)
        influences[~members] += (below - areas[-1]) / len(below)
    return float(np.mean(areas)), influences / len(areas)


def _interval(score: float, influences: np.ndarray, groups: np.ndarray, weights: np.ndarray) -> Interval:
    """Give Wilson's interval for the number of independent images that would give the delta method's variance.

    That number is capped as in `grouped_interval`, so that a perfect score on a few images still has a wide interval.
    """
    shares, variance = weights / weights.sum(), np.square(np.bincount(groups, influences)).sum()
    fewest, most = 1 / np.square(np.bincount(groups, shares)).sum(), 1 / np.square(shares).sum()
    count = float(np.clip(score * (1 - score) / variance, fewest, most) if variance > 1e-15 else fewest)
    return 100 * score, *wilson_interval(score * count, count)


def _percent(part: int, whole: int) -> float | None:
    return _rounded(100 * part / whole) if whole else None


def _rounded(value: float) -> float:
    return round(float(value), 2)
