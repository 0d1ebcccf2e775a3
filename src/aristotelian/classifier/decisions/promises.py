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
    ranked, following = confidences[order], np.append(confidences[order][1:], -confidences[order][-1:])
    errors, counts = _as_trials(wrong[order], weights[order], groups[order], weights.max())
    expected, expected_counts = _as_trials(1 - ranked, weights[order], groups[order], weights.max())
    sizes = _as_trials(np.zeros(len(order)), weights[order], groups[order], weights.max())[1]

    def to_test(limit: float) -> np.ndarray:
        """Give the last image that each threshold answers. None parts images of equal confidence."""
        ends = np.flatnonzero((ranked > following) & (sizes >= _fewest(limit)))
        # The surest few images are too few to pass. The tests start where the confidences foretell the best result.
        return ends[_p_value(expected[ends], expected_counts[ends], limit).argmin() :] if len(ends) else ends

    def passing(limit: float) -> np.ndarray:
        ends = to_test(limit)
        return ends[np.logical_and.accumulate(_passes(errors[ends], counts[ends], limit))]

    if len(passed := passing(max_error)):
        return float(ranked[passed[-1]] + following[passed[-1]]) / 2
    looser = (limit for limit in np.arange(1, 100) / 100 if limit > max_error and len(passing(limit)))
    cure = "Add examples" + next((f", or allow {limit:g}." for limit in looser), ".")
    if not len(first := to_test(max_error)[:1]):
        raise NoPromise(
            f"To promise an error of at most {percent(max_error)} takes at least {_fewest(max_error):,} independent "
            f"examples, and {_worth(groups, sizes.max(initial=0), np.ptp(weights) > 0)}. {cure}"
        )
    error, factors = errors[first[0]], 1.1 ** np.arange(1, 50)
    enough = len(groups) * factors[_passes(error, counts[first[0]] * factors, max_error)]
    more = [f"At that rate it takes about {each:,.0f} examples, not {len(groups):,}. " for each in enough[:1]]
    raise NoPromise(
        f"An error of at most {percent(max_error)} cannot be promised. On the held-out examples that it is surest of, "
        f"the model's is {error:.1%}. {''.join(more)}{cure}"
    )


def percent(share: float) -> str:
    """Write a share that the user gave, with all its digits."""
    return f"{100 * share:g}%"


def _to_find(groups: np.ndarray, logs: np.ndarray, recall: float, name: str) -> int:
    """Give how many of a class's examples must be found. Those with a log probability of -inf never can be."""
    size, lost = len(groups), int(np.isinf(logs).sum())
    count = _as_trials(np.zeros(size), np.ones(size), groups, 1)[1][-1]
    misses = int(_passes(np.arange(size) / size, count, 1 - recall).sum()) - 1
    if misses < lost:
        corrected = f", since the {lost:,} that `relabel` took from it count as missed" if lost else ""
        raise NoPromise(
            f"To promise {percent(recall)} of {name!r} takes at least {_fewest(1 - recall, lost):,} independent "
            f"examples of it{corrected}, and {_worth(groups, count)}. Add examples, or ask for less."
        )
    return size - misses


def _worth(groups: np.ndarray, count: float, weighted: bool = False) -> str:
    """Say how many independent examples the model has, and why that may be fewer than its images."""
    sizes = np.unique(groups, return_counts=True)[1]
    grouped = f", in {len(sizes):,} groups or bursts of up to {sizes.max():,}," if sizes.max() > 1 else ""
    return f"the model's {len(groups):,}{grouped} count as {int(count):,}{' under the priors' * bool(weighted)}"


def _as_trials(
    failures: np.ndarray, weights: np.ndarray, groups: np.ndarray, heaviest: float
) -> tuple[np.ndarray, np.ndarray]:
    """Give the rate and number of independent trials that say as much as the first 1, 2, ... weighted images.

    A group's images are supposed to fail together, which gives Kish's effective number. As in Fay and Feuer's interval
    (1997), the next failure may have the `heaviest` weight. Lone images of one weight give their own rate and number.
    """
    in_group, total = pd.Series(weights).groupby(groups).cumsum().to_numpy(), np.cumsum(weights)
    unit = np.cumsum(in_group**2 - (in_group - weights) ** 2) / total
    failed, unseen = np.cumsum(weights * failures), np.maximum(unit, heaviest)
    variance = np.maximum(failed * unit, np.cumsum(weights**2 * failures)) + unseen**2
    size = variance / (failed + unseen)
    counts = np.maximum((total + unseen) / size - 1, 0) + 1e-9
    return np.maximum((failed + unseen) / size - 1, 0) / counts, counts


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
