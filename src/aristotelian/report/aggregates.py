"""The reductions that the paper's captions describe, shared by the figures and the claims."""

from collections.abc import Sequence

import pandas as pd

from aristotelian.config import scope


def by_dataset(scores: pd.DataFrame, keys: Sequence[str], reduce: str) -> pd.DataFrame:
    """The `mean` or `max` accuracy of each dataset at each value of `keys`, with the dataset's `group`."""
    reduced = scores.groupby([*keys, "dataset"], sort=False)["accuracy"].agg(reduce).reset_index()
    return reduced.assign(group=reduced["dataset"].map(scope.role_of))


def over_datasets(scores: pd.DataFrame, keys: Sequence[str], reduce: str) -> pd.DataFrame:
    """`by_dataset`, and then the unweighted `mean`, `std` and `size` over each group's datasets."""
    grouped = by_dataset(scores, keys, reduce).groupby([*keys, "group"], sort=False)["accuracy"]
    return grouped.agg(["mean", "std", "size"]).reset_index()
