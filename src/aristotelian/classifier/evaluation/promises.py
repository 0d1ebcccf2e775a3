"""Check a model's promises and its assumed mix of classes against scored images. Figures are in percent."""

from typing import Any

import numpy as np

from aristotelian.classifier.decisions.priors import mix_weights
from aristotelian.classifier.model.fitted import Model
from aristotelian.protocols.intervals import grouped_interval

# Two mixes are far apart if this share of the images would have to change class to make one the other.
_FAR = 0.2


def check_rule(
    model: Model, truth: np.ndarray, winners: np.ndarray, abstained: np.ndarray, groups: np.ndarray
) -> dict[str, Any]:
    """Give the share `answered`, the `answered_error`, and each of the `promises`. What does not apply is None."""
    goals, names, answered = model.goals, list(map(str, model.classes.tolist())), ~abstained
    promises = []
    for name, share in goals.recall.items():
        members = truth == names.index(name)
        promise = {"kind": "recall", "class": model.classes[names.index(name)].item()}
        promises.append(promise | _outcome((winners == truth)[members], groups[members], share, at_least=True))
    if not goals.max_error:
        return {"answered": None, "answered_error": None, "promises": promises}
    shares = goals.shares(model.classes)
    outcome = _outcome((winners != truth)[answered], groups[answered], goals.max_error, at_least=False)
    other_mix = _is_far(truth, np.array(model.counts.sizes) if shares is None else shares)
    promises.append({"kind": "max_error", "other_mix": other_mix} | outcome)
    return {"answered": round(100 * answered.mean(), 2), "answered_error": outcome["measured"], "promises": promises}


def with_own_priors(model: Model, truth: np.ndarray, probabilities: np.ndarray) -> dict[str, float] | None:
    """Give the accuracies under the scored images' mix as priors, by Bayes' rule, if that is far from the model's."""
    count, shares = len(model.classes), model.goals.shares(model.classes)
    shares = np.ones(count) if shares is None else shares
    # `decide` gives every class a share, so images of only a few say nothing of what it would do.
    if 2 * len(set(truth[truth < count])) <= count or not _is_far(truth, shares):
        return None
    hits = 100 * ((probabilities * np.bincount(truth, minlength=count)[:count] / shares).argmax(1) == truth)
    balanced = hits @ mix_weights(truth, np.ones(truth.max() + 1))
    return {"accuracy": round(hits.mean(), 2), "balanced_accuracy": round(balanced, 2)}


def _is_far(truth: np.ndarray, shares: np.ndarray) -> bool:
    counts = np.bincount(truth, minlength=len(shares))[: len(shares)]
    own, assumed = counts / counts.sum(), shares / shares.sum()
    # A few images of many classes differ from their source's mix by about this much through luck alone.
    luck = np.sqrt(assumed * (1 - assumed) / counts.sum() / (2 * np.pi)).sum()
    return bool(np.abs(own - assumed).sum() / 2 > _FAR + luck)


def _outcome(events: np.ndarray, groups: np.ndarray, promised: float, at_least: bool) -> dict[str, Any]:
    if not len(events):
        return {"promised": round(100 * promised, 6), "measured": None, "interval": None, "held": None}
    measured, *ends = (round(each, 2) for each in grouped_interval(events, groups, np.ones(len(events))))
    held = events.mean() >= promised if at_least else events.mean() <= promised
    return {"promised": round(100 * promised, 6), "measured": measured, "interval": ends, "held": bool(held)}
