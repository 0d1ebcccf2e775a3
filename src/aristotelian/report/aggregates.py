"""Aggregate accuracies as the paper's figures do: first within each dataset, and then over datasets."""

from collections.abc import Sequence

import pandas as pd

from aristotelian.report import paper


def without_repeats(rows: pd.DataFrame) -> pd.DataFrame:
    """Drop the rows of a dataset's second version, so that a count or a mean has each dataset once."""
    return rows[~rows["dataset"].isin(paper.repeats(rows["dataset"].unique()))]


def by_dataset(scores: pd.DataFrame, keys: Sequence[str], reduce: str) -> pd.DataFrame:
    """Reduce each dataset's accuracy to its `mean` or `max` at each value of `keys`. The `group` column is kept."""
    return scores.groupby([*keys, "dataset", "group"], sort=False)["accuracy"].agg(reduce).reset_index()


def over_datasets(scores: pd.DataFrame, keys: Sequence[str], reduce: str) -> pd.DataFrame:
    """Apply `by_dataset`, and then give the unweighted `mean`, `std` and `size` over each group's datasets."""
    grouped = by_dataset(without_repeats(scores), keys, reduce).groupby([*keys, "group"], sort=False)["accuracy"]
    return grouped.agg(["mean", "std", "size"]).reset_index()
