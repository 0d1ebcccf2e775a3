"""Differences between runs on the same episodes or images, with 95% bootstrap intervals."""

import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from aristotelian.protocols.scores import unpack_hits

MEAN = "(mean)"  # No dataset can have this name.
GAINS = ["gain", "gain_low", "gain_high"]

_RESAMPLES = 10_000


class Cell(NamedTuple):
    """What runs must share to be paired. All-way, `shots` is None."""

    dataset: str
    backbone: str
    protocol: str
    shots: int | None


class Entry(NamedTuple):
    """`run` and `reference` are scores. `details` are further columns, which a mean over datasets does not have."""

    cell: Cell
    method: str
    selection: str
    run: pd.DataFrame
    reference: pd.DataFrame | None
    details: Mapping[str, Any] = {}


def cells(scores: pd.DataFrame) -> Iterator[tuple[Cell, pd.DataFrame]]:
    shots = scores.get("shots", pd.Series(np.nan, scores.index))
    for (*names, count), rows in scores.groupby(["dataset", "backbone", "group", shots], sort=False, dropna=False):
        yield Cell._make((*names, None if pd.isna(count) else int(count))), rows


def outcomes(run: pd.DataFrame) -> np.ndarray:
    """The accuracy in each episode, or on each image over the trials."""
    if run["group"].iloc[0] == "episodic":
        return run.sort_values("episode")["accuracy"].to_numpy()
    return unpack_hits(run).mean(axis=0)


def resampled_means(values: np.ndarray, dataset: str) -> np.ndarray:
    """Bootstrap means. Few values are distinct, so it is their counts that are drawn."""
    distinct, counts = np.unique(values.round(9), return_counts=True)
    random = np.random.RandomState(zlib.crc32(dataset.encode()))
    return random.multinomial(len(values), counts / len(values), _RESAMPLES) @ distinct / len(values)


def summarise(entries: Iterable[Entry]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A row for each entry; and for each method, one whose dataset is `MEAN`, the unweighted mean over datasets."""
    rows, groups = [], defaultdict(list)
    for cell, method, selection, run, reference, details in entries:
        own, labels = outcomes(run), {"method": method, "selection": selection}
        gains = own - outcomes(reference) if reference is not None else None
        draws = np.nan if gains is None else np.append(gains.mean(), resampled_means(gains, cell.dataset))
        part = (own.mean(), own.var(ddof=1) / len(own) if len(own) > 1 else np.nan, draws)
        rows.append(cell._asdict() | labels | _pooled([part]) | {**details, "n_evaluated": run["n_evaluated"].iloc[0]})
        groups[cell._replace(dataset=MEAN), method, selection].append(part)
    means = [
        cell._asdict() | {"method": method, "selection": selection} | _pooled(parts)
        for (cell, method, selection), parts in groups.items()
    ]
    return pd.DataFrame(rows).astype({"shots": "Int64"}), pd.DataFrame(means).astype({"shots": "Int64"})


def _pooled(parts: list[tuple[float, float, Any]]) -> dict[str, float]:
    """Each part is a dataset's accuracy, its variance, and its gain followed by that gain's bootstrap."""
    accuracies, variances, draws = zip(*parts, strict=True)
    pooled = {"accuracy": np.mean(accuracies), "ci95": 1.96 * np.sqrt(np.sum(variances)) / len(parts)}
    gains = np.atleast_1d(sum(draws) / len(parts))
    bounds = (gains[0], *np.percentile(gains[1:], [2.5, 97.5])) if len(gains) > 1 else (np.nan,) * 3
    # Adding zero turns the -0.0 of a rounded tie into 0.0.
    return pooled | {name: round(bound, 2) + 0.0 for name, bound in zip(GAINS, bounds, strict=True)}
