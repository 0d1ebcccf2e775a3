"""The reductions that the paper's captions describe, shared by the figures and the claims."""

from collections.abc import Sequence

import pandas as pd


def by_dataset(scores: pd.DataFrame, keys: Sequence[str], reduce: str) -> pd.DataFrame:
    """The `mean` or `max` accuracy of each dataset at each value of `keys`, with the dataset's `group`."""
    return scores.groupby([*keys, "dataset", "group"], sort=False)["accuracy"].agg(reduce).reset_index()


def over_datasets(scores: pd.DataFrame, keys: Sequence[str], reduce: str) -> pd.DataFrame:
    """`by_dataset`, and then the unweighted `mean`, `std` and `size` over each group's datasets."""
    grouped = by_dataset(scores, keys, reduce).groupby([*keys, "group"], sort=False)["accuracy"]
    return grouped.agg(["mean", "std", "size"]).reset_index()
