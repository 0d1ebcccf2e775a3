"""What a table or figure is a function of."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from aristotelian.config.schema import Study

STAGES = {1: "Stage 1 (raw)", 2: "Stage 2 (components)", 3: "Stage 3 (full)"}


@dataclass(frozen=True)
class Material:
    """
    `by_role` has each role's stored scores; a row also names its study, dataset, backbone and selection.
    `origins` says how the features behind them were made. `results` are other results' files, by name.
    """

    name: str
    study: Study
    by_role: Mapping[str, pd.DataFrame]
    published: pd.DataFrame
    origins: Sequence[Mapping[str, Any]] = ()
    results: Mapping[str, Path] = field(default_factory=dict)

    @property
    def scores(self) -> pd.DataFrame:
        """Those of a result that reads one role."""
        (scores,) = self.by_role.values()
        return scores

    def only(self, role: str) -> "Material":
        return replace(self, by_role={role: self.by_role[role]})


def summarise_episodes(scores: pd.DataFrame) -> pd.DataFrame:
    """One row for each run of episodes: their number, mean accuracy and 95% interval."""
    setting = [column for column in scores if column not in ("episode", "accuracy")]
    runs = scores.groupby(setting, dropna=False, sort=False)["accuracy"]
    summary = runs.agg(episodes="size", accuracy="mean", deviation="std").reset_index()
    return summary.assign(ci95=1.96 * summary.pop("deviation") / np.sqrt(summary["episodes"]))


def as_csv(frame: pd.DataFrame) -> bytes:
    return frame.to_csv(index=False, float_format="%.2f", lineterminator="\n").encode()
