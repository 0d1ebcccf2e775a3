"""What a table or figure is a function of."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from aristotelian.config.schema import Study
from aristotelian.protocols.intervals import Z95, episode_variance
from aristotelian.protocols.scores import EPISODE_COLUMNS, unpack_episodes

STAGES = {1: "Stage 1 (raw)", 2: "Stage 2 (components)", 3: "Stage 3 (full)"}


@dataclass(frozen=True)
class Material:
    """
    `by_role` has each role's stored scores; a row also names its study, dataset, backbone and selection.
    `origins` says how the features behind them were made. `results` are other results' files, by name.
    `committed` are the episodes of our own reproduction, for a table that shows them beside another study's.
    """

    name: str
    study: Study
    by_role: Mapping[str, pd.DataFrame]
    published: pd.DataFrame
    origins: Sequence[Mapping[str, Any]] = ()
    results: Mapping[str, Path] = field(default_factory=dict)
    committed: pd.DataFrame | None = None

    @property
    def scores(self) -> pd.DataFrame:
        """Those of a result that reads one role."""
        (scores,) = self.by_role.values()
        return scores

    def only(self, role: str) -> "Material":
        return replace(self, by_role={role: self.by_role[role]})


def summarise_episodes(scores: pd.DataFrame) -> pd.DataFrame:
    """One row for each run of episodes: their number, their mean accuracy, and two 95% intervals' half-widths.

    `ci95` is the paper's, which covers the draw of the episodes. `ci95_images` covers the draw of the images too.
    """
    setting = [column for column in scores if column not in EPISODE_COLUMNS]
    numbers = scores.groupby(setting, dropna=False, sort=False).ngroup()
    runs = scores[EPISODE_COLUMNS].assign(shots=scores["shots"]).groupby(numbers)
    accuracies = runs["accuracy"]
    measured = {"episodes": accuracies.size(), "accuracy": accuracies.mean(), "ci95": Z95 * accuracies.sem()}
    summary = scores.loc[~numbers.duplicated(), setting].reset_index(drop=True).assign(**measured)
    return summary.assign(ci95_images=[Z95 * np.sqrt(mean_variance(run)) for _, run in runs])


def mean_variance(run: pd.DataFrame, reference: pd.DataFrame | None = None) -> float:
    """That of a run of episodes' accuracy, or of its gain over `reference`, over draws of episodes and images."""
    outcomes, episodes = unpack_episodes(run)
    return episode_variance(outcomes if reference is None else outcomes - unpack_episodes(reference)[0], episodes)


def as_csv(frame: pd.DataFrame, decimals: int = 2) -> bytes:
    return frame.to_csv(index=False, float_format=f"%.{decimals}f", lineterminator="\n").encode()
