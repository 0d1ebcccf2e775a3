"""Summarise scores that have a row for each episode as a mean accuracy with confidence intervals."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from aristotelian.protocols.intervals import Z95, episode_variance, variance_over_seeds
from aristotelian.protocols.scores import EPISODE_COLUMNS, SIZE_COLUMNS, unpack_episodes
from aristotelian.report.class_sampling import class_variance


def summarise_episodes(scores: pd.DataFrame) -> pd.DataFrame:
    """Give a row for each run of episodes: their number, mean accuracy, and the half-widths of two 95% intervals.

    `ci95` is the paper's, which covers the sampling of episodes. `ci95_images` covers the sampling of images too,
    and that of classes where the pool has only some.
    """
    setting = [column for column in scores if column not in EPISODE_COLUMNS]
    numbers = scores.groupby(setting, dropna=False, sort=False).ngroup()
    runs = scores.filter([*EPISODE_COLUMNS, "shots", "split_classes"]).groupby(numbers)
    accuracies = runs["accuracy"]
    measured = {"episodes": accuracies.size(), "accuracy": accuracies.mean(), "ci95": Z95 * accuracies.sem()}
    summary = scores.loc[~numbers.duplicated(), setting].reset_index(drop=True).assign(**measured)
    return summary.assign(ci95_images=[Z95 * np.sqrt(mean_variance(run)) for _, run in runs])


def mean_over_seeds(runs: pd.DataFrame) -> pd.DataFrame:
    """Merge the rows of `summarise_episodes` that differ in their seed, with intervals that cover the seeds too."""
    rows = []
    for _, seeds in runs.groupby(["dataset", "backbone", "stage", "metric", "shots"], sort=False):
        accuracies = seeds["accuracy"].tolist()
        row = seeds.iloc[0].to_dict() | {"accuracy": np.mean(accuracies), "layer": each_seeds(seeds["layer"].tolist())}
        for name in ("ci95", "ci95_images"):
            row[name] = Z95 * np.sqrt(variance_over_seeds(accuracies, ((seeds[name] / Z95) ** 2).tolist()))
        rows.append(row | {name: pd.NA for name in SIZE_COLUMNS if seeds[name].nunique() > 1})
    return pd.DataFrame(rows).astype(dict.fromkeys(SIZE_COLUMNS, "Int64"))


def each_seeds(values: Sequence[Any]) -> Any:
    """Give the value that all seeds share, or else list each seed's."""
    return values[0] if len(set(values)) == 1 else "; ".join(map(str, values))


def in_order(rows: pd.DataFrame, **orders: Sequence[str]) -> pd.DataFrame:
    """Sort rows by the named columns, each in the order of its list. Values that a list lacks come last."""
    ranks = {column: {name: rank for rank, name in enumerate(order)} for column, order in orders.items()}
    return rows.sort_values(list(ranks), key=lambda column: column.map(ranks[column.name]), kind="stable")


def mean_variance(run: pd.DataFrame, reference: pd.DataFrame | None = None) -> float:
    """Estimate the variance of a run's accuracy, or of its gain over `reference`, over draws of episodes and pools."""
    outcomes, episodes = unpack_episodes(run)
    outcomes = outcomes if reference is None else outcomes - unpack_episodes(reference)[0]
    variance = episode_variance(outcomes, episodes)
    if pd.notna(whole := run.iloc[0].get("split_classes")):
        variance += class_variance(outcomes.mean(axis=(1, 2)), episodes.classes, whole)
    return variance
