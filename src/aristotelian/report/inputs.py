"""The argument of every result's `render` function."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd

from aristotelian.study.config.schema import Study

STAGES = {1: "Stage 1 (raw)", 2: "Stage 2 (components)", 3: "Stage 3 (full)"}
# Episodes have these only where `quick` drew them from some of the classes: how many, and out of how many.
POOL_COLUMNS = ("pool_classes", "split_classes")


@dataclass(frozen=True)
class ReportInputs:
    """All that a table or figure is drawn from.

    `name` is the result's key in `RESULTS`.
    `by_experiment` has a data frame of scores for each experiment that the result reads.
    `published` is the table of published figures from `data/published`.
    `origins` says how the features behind each file of scores were made.
    `results` are the other results' files, by name. Only the page has them.
    `committed` are the episodes of our `reproduction` study, which Tables 3 and 4 show beside another study's.
    `cross_domain` has the published episodes on EuroSAT and HAM10000, for a result that asks for them.

    A frame of scores has the stored columns that docs/reference/code.md lists, with accuracies in percent. Every row
    also has `study`, `dataset`, `backbone`, `selection`, `seed`, and `group`, which is the dataset's protocol:
    `episodic` or `all_way`. The rows of `methods` have the `entry` of `comparison.methods` that yielded them.
    """

    name: str
    study: Study
    by_experiment: Mapping[str, pd.DataFrame]
    published: pd.DataFrame
    origins: Sequence[Mapping[str, Any]] = ()
    results: Mapping[str, Path] = field(default_factory=dict)
    committed: pd.DataFrame | None = None
    cross_domain: pd.DataFrame | None = None

    @property
    def scores(self) -> pd.DataFrame:
        """The scores of a result that reads exactly one experiment."""
        (scores,) = self.by_experiment.values()
        return scores

    def only(self, experiment: str) -> "ReportInputs":
        return replace(self, by_experiment={experiment: self.by_experiment[experiment]})


def as_csv(frame: pd.DataFrame, decimals: int = 2) -> bytes:
    return frame.to_csv(index=False, float_format=f"%.{decimals}f", lineterminator="\n").encode()
