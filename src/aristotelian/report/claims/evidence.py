"""Claims, the differences in accuracy that test them, and the rule that turns those into a verdict."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from aristotelian.protocols.intervals import binomial_variance, margin_of_mean, paired_variance
from aristotelian.protocols.scores import unpack_groups, unpack_hits
from aristotelian.report.episodes import mean_variance

HOLDS, FAILS, INCONCLUSIVE, NOT_TESTABLE = "holds", "fails", "inconclusive", "not testable"


class Untestable(Exception):
    """The study lacks what a rule needs. The message says what."""


class Gap(NamedTuple):
    """A difference in points, the half-width of its 95% interval, and the threshold, `needed`, it must exceed."""

    label: str
    points: float
    margin: float
    needed: float = 0

    @property
    def verdict(self) -> str:
        if self.points - self.margin > self.needed:
            return HOLDS
        return FAILS if self.points + self.margin <= self.needed else INCONCLUSIVE

    def __str__(self) -> str:
        return f"{self.label}: {self.points:+.1f} ± {self.margin:.1f}"


@dataclass(frozen=True)
class Claim:
    """One of the paper's claims, with the rule that tests it.

    `test` gets the scores of `experiment` on `datasets`, and returns gaps that must all exceed their thresholds.
    `backbones` are those that the paper makes the claim about. Empty means all.
    `published` is the paper's own figure, or a function that computes it from the paper's Tables 3 and 4.
    `exact` marks a published number, which only the paper's own backbone, datasets and protocol can test.
    """

    name: str
    section: str
    claim: str
    rule: str
    experiment: str
    datasets: Sequence[str]
    test: Callable[[pd.DataFrame], list[Gap]]
    published: str | Callable[[pd.DataFrame], str]
    backbones: Sequence[str] = ()
    exact: bool = False


def overall(gaps: Sequence[Gap]) -> str:
    verdicts = {gap.verdict for gap in gaps}
    return next(verdict for verdict in (FAILS, INCONCLUSIVE, HOLDS) if verdict in verdicts)


def mean_over_datasets(scores: pd.DataFrame, reduce: str = "mean") -> tuple[float, float]:
    """Average each dataset's `mean` or `max` accuracy over datasets. Returns that and its binomial variance.

    All rows of one dataset score the same images, so averaging them does not reduce the variance.
    """
    _require(scores)
    each = scores.groupby("dataset").agg(accuracy=("accuracy", reduce), count=("n_evaluated", "min"))
    variances = binomial_variance(each["accuracy"], each["count"])
    return float(each["accuracy"].mean()), float(variances.sum()) / len(each) ** 2


def image_gap(label: str, first: pd.DataFrame, second: pd.DataFrame, reduce: str = "mean", needed: float = 0) -> Gap:
    """Compute `first` minus `second`, for sweep or all-way scores on the same datasets, paired by image."""
    _require(first, second)
    one, other = _by_image(first, reduce), _by_image(second, reduce)
    differences = [one[dataset] - other[dataset] for dataset in one]
    points = np.mean([own.mean() for own in differences])
    groups = [unpack_groups(first[first["dataset"] == dataset]) for dataset in one]
    return Gap(label, float(points), margin_of_mean(list(map(paired_variance, differences, groups))), needed)


def episode_gap(label: str, first: pd.DataFrame, second: pd.DataFrame, needed: float = 0) -> Gap:
    """Compute `first` minus `second`, for one dataset's episodic scores, paired by query."""
    _require(first, second)
    points = first["accuracy"].mean() - second["accuracy"].mean()
    return Gap(label, float(points), margin_of_mean([mean_variance(first, second)]), needed)


def _by_image(scores: pd.DataFrame, reduce: str) -> dict[str, np.ndarray]:
    """Give each dataset's accuracy on each image: the mean over its rows, or with `max` that of its best row."""
    return {
        dataset: unpack_hits(rows.nlargest(1, "accuracy") if reduce == "max" else rows).mean(axis=0)
        for dataset, rows in scores.groupby("dataset")
    }


def _require(*scores: pd.DataFrame) -> None:
    if any(rows.empty for rows in scores):
        raise Untestable("a metric, layer or number of shots that the rule needs was not run")
