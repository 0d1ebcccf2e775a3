"""Find the thresholds at which a recall or an error can be promised, by Learn then Test (Angelopoulos et al., 2021).

A threshold passes if so few held-out examples fail at it that a rate above the limit would seldom do as well.
Thresholds are tested in a fixed order until one does not pass, which needs no correction for their number.
"""

import math
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import betainc

from aristotelian.errors import AristotelianError

CONFIDENCE = 0.9
# Each example helps to score the others, which raises a rate's variance about 1.4 times, as `held_out.py` says. A test
# at this level then errs one time in ten.
LEVEL = 0.065
_MOST_ROUNDS = 1000
# A boost exceeds the margin that it must overcome by this much, so that rounding cannot undo it.
_SLACK = 1e-4


class NoPromise(AristotelianError):
    """A promise that the examples do not bear out."""


def recall_boosts(
    logs: np.ndarray, labels: np.ndarray, groups: np.ndarray, recall: Mapping[int, float], names: Sequence[str]
) -> np.ndarray:
    """Give the least boosts to the (N, C) log probabilities under which each class in `recall` reaches its own."""
    needed = {
        label: _to_find(groups[labels == label], logs[labels == label, label], share, names[label])
        for label, share in recall.items()
    }
    boosts = np.zeros(logs.shape[1])
    # One class's boost takes images from the others, so they are raised in turn until all are content.
    for _ in range(_MOST_ROUNDS):
        earlier = boosts.copy()
        for label, count in needed.items():
            own = logs[labels == label]
            margins = np.delete(own + boosts, label, 1).max(1) - own[:, label]
            boosts[label] = max(boosts[label], np.sort(margins)[count - 1] + _SLACK)
        if np.array_equal(boosts, earlier):
            return boosts
    raise NoPromise(
        f"The model confuses {' and '.join(repr(names[label]) for label in recall)} too often to promise all those "
        "recalls at once. Ask for less of one, or add examples."
    )


def confidence_threshold(
    confidences: np.ndarray,
    wrong: np.ndarray,
    weights: np.ndarray,
    groups: np.ndarray,
    familiar: np.ndarray,
    max_error: float,
) -> float:
    """Give the least confidence from which the weighted error of the `familiar` images is at most `max_error`."""
    order = np.flatnonzero(familiar)[np.argsort(-confidences[familiar], kind="stable")]
    total, confidences, wrong, weights = len(familiar), confidences[order], wrong[order], weights[order]
    counts = _effective_counts(weights, groups[order])
    errors, expected = (np.cumsum(weights * each) / np.cumsum(weights) for each in (wrong, 1 - confidences))
    following = np.append(confidences[1:], -confidences[-1:])
    # A threshold cannot part images of equal confidence.
    ends = np.flatnonzero((confidences > following) & (counts >= _fewest(max_error)))
    if not len(ends):
        raise NoPromise(
            f"To promise an error of at most {percent(max_error)} takes at least {_fewest(max_error):,} independent "
            f"examples, and the model's count as {int(counts.max(initial=0)):,}. Add examples, or allow more error."
        )
    # The surest few images are too few to pass. The first test is where the confidences alone foretell the best result.
    ends = ends[_p_value(expected[ends], counts[ends], max_error).argmin() :]
    passed = np.logical_and.accumulate(_passes(errors[ends], counts[ends], max_error))
    if not passed[0]:
        raise NoPromise(_why_not(errors[ends[0]], counts[ends[0]], max_error, total))
    last = ends[passed][-1]
    return float(confidences[last] + following[last]) / 2


def percent(share: float) -> str:
    """Write a share that the user gave, with all its digits."""
    return f"{100 * share:g}%"


def _to_find(groups: np.ndarray, logs: np.ndarray, recall: float, name: str) -> int:
    """Give how many of a class's examples must be found. Those with a log probability of -inf never can be."""
    size, lost = len(groups), int(np.isinf(logs).sum())
    count = _effective_counts(np.ones(size), groups)[-1]
    misses = int(_passes(np.arange(size) / size, count, 1 - recall).sum()) - 1
    if misses < lost:
        corrected = f", since the {lost:,} that `relabel` took from it count as missed" if lost else ""
        raise NoPromise(
            f"To promise {percent(recall)} of {name!r} takes at least {_fewest(1 - recall, lost):,} independent "
            f"examples of it{corrected}, and the model's count as {int(count):,}. Add examples, or ask for less."
        )
    return size - misses


def _why_not(error: float, count: float, max_error: float, total: int) -> str:
    limits, factors = np.arange(1, 101) / 100, 1.1 ** np.arange(1, 50)
    reachable = limits[_passes(error, count, limits).argmax()]
    enough = factors[_passes(error, count * factors, max_error)]
    more = [f"At that rate it takes about {each * total:,.0f} examples, not {total:,}. " for each in enough[:1]]
    return (
        f"An error of at most {percent(max_error)} cannot be promised. On the held-out examples that it is surest of, "
        f"the model's is {error:.1%}. {''.join(more)}Add examples, or allow {reachable:g} or more."
    )


def _effective_counts(weights: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Give Kish's effective number of the first 1, 2, ... images, supposing that a group's all fail or none do."""
    in_group = pd.Series(weights).groupby(groups).cumsum().to_numpy()
    return np.cumsum(weights) ** 2 / np.cumsum(in_group**2 - (in_group - weights) ** 2) + 1e-9


def _p_value(rate: ArrayLike, count: ArrayLike, limit: ArrayLike) -> np.ndarray:
    """Give the binomial chance of at most this `rate` of failures in `count` trials, if the true rate were `limit`."""
    failures = np.multiply(rate, count)
    return betainc(np.maximum(np.subtract(count, failures), 1e-9), failures + 1, np.subtract(1, limit))


def _passes(rate: ArrayLike, count: ArrayLike, limit: ArrayLike) -> np.ndarray:
    return _p_value(rate, count, limit) <= LEVEL


def _fewest(limit: float, failures: int = 0) -> int:
    """Give the fewest trials that pass with this many failures."""
    count = math.ceil(math.log(LEVEL) / math.log1p(-limit))
    while failures and not _passes(failures / count, count, limit):
        count += 1 + count // 1000
    return count
