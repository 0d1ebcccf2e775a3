"""Differences between runs on the same episodes or images, with 95% intervals that cover the draw of the images."""

import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from aristotelian.protocols.intervals import (
    bootstrap_means,
    design_effect,
    margin_of_mean,
    normal_draws,
    percentile_interval,
    seed_variance,
    variance_over_seeds,
)
from aristotelian.protocols.scores import unpack_groups, unpack_hits
from aristotelian.report import paper
from aristotelian.report.episodes import each_seeds, mean_variance

MEAN = "(mean)"  # No dataset can have this name.
GAINS = ["gain", "gain_low", "gain_high"]
# The fields of a `Cell` that name a row.
PLACE = ["dataset", "backbone", "protocol", "shots"]


class Cell(NamedTuple):
    """What two runs must have in common to be paired. `shots` is None in the all-way protocol."""

    dataset: str
    backbone: str
    protocol: str
    shots: int | None
    seed: int | None = None


class PairedRun(NamedTuple):
    """A method's scores, `run`, and those it is compared with. `details` are extra columns for its row."""

    cell: Cell
    method: str
    selection: str
    run: pd.DataFrame
    reference: pd.DataFrame | None
    details: Mapping[str, Any] = {}


def cells(scores: pd.DataFrame) -> Iterator[tuple[Cell, pd.DataFrame]]:
    keys = scores.reindex(columns=["dataset", "backbone", "group", "shots", "seed"])
    for (*names, count, seed), rows in scores.groupby([keys[name] for name in keys], sort=False, dropna=False):
        yield Cell._make((*names, *(None if pd.isna(number) else int(number) for number in (count, seed)))), rows


def outcomes(run: pd.DataFrame) -> np.ndarray:
    """Give the accuracy in each episode, or in all-way trials the mean accuracy on each image."""
    if run["group"].iloc[0] == "episodic":
        return run.sort_values("episode")["accuracy"].to_numpy()
    return unpack_hits(run).mean(axis=0)


def by_row(entries: Iterable[PairedRun]) -> list[list[PairedRun]]:
    """Group the entries that differ only in their seed. Each group is one row of `summarise`."""
    rows = defaultdict(list)
    for entry in entries:
        rows[entry.cell._replace(seed=None), entry.method, entry.selection].append(entry)
    return list(rows.values())


def summarise(entries: Iterable[PairedRun]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Give two tables: each method's mean over seeds in each cell, and its unweighted mean over datasets, as `MEAN`."""
    rows, groups = [], defaultdict[tuple[Cell, str, str], dict[str, _DatasetEstimate]](dict)
    for seeds in by_row(entries):
        (cell, method, selection, run, _, details), estimates = seeds[0], list(map(_estimate, seeds))
        part, labels = _over_seeds(estimates, cell.dataset), {"method": method, "selection": selection}
        details = {name: each_seeds([each.details[name] for each in seeds]) for name in details}
        rows.append(_place(cell) | labels | _pooled([part]) | {**details, "n_evaluated": run["n_evaluated"].iloc[0]})
        if len(seeds) > 1:
            rows[-1]["accuracy_by_seed"] = "; ".join(f"{each.accuracy:.2f}" for each in estimates)
        groups[cell._replace(dataset=MEAN), method, selection][cell.dataset] = part
    means = [
        _place(cell)
        | {"method": method, "selection": selection}
        | _pooled([parts[name] for name in parts if name not in paper.repeats(parts)])
        for (cell, method, selection), parts in groups.items()
    ]
    return pd.DataFrame(rows).astype({"shots": "Int64"}), pd.DataFrame(means).astype({"shots": "Int64"})


class _DatasetEstimate(NamedTuple):
    """One dataset's accuracy and gains. In episodes, only `image_variance` covers the sampling of the images."""

    accuracy: float
    variance: float
    image_variance: float
    gains: np.ndarray


def _place(cell: Cell) -> dict[str, Any]:
    return {name: getattr(cell, name) for name in PLACE}


def _estimate(entry: PairedRun) -> _DatasetEstimate:
    cell, run, own = entry.cell, entry.run, outcomes(entry.run)
    variance = own.var(ddof=1) / len(own) * design_effect(own, unpack_groups(run)) if len(own) > 1 else np.nan
    return _DatasetEstimate(
        own.mean(),
        variance,
        mean_variance(run) if cell.protocol == "episodic" else variance,
        np.full(1, np.nan) if entry.reference is None else _gains(cell, run, entry.reference),
    )


def _over_seeds(seeds: list[_DatasetEstimate], dataset: str) -> _DatasetEstimate:
    """Average the seeds' estimates. The draws of the gain are spread as `variance_over_seeds` spreads an accuracy."""
    if len(seeds) == 1:
        return seeds[0]
    accuracies, variances, image_variances, draws = zip(*seeds, strict=True)
    gains, turns = np.array([each[0] for each in draws]), np.arange(len(draws[0]) - 1)
    pooled = np.array([gains.mean()])
    if len(turns):
        # The seeds take turns, which gives the mean of their variances.
        errors = (np.stack(draws)[:, 1:] - gains[:, None])[turns % len(seeds), turns]
        random = np.random.RandomState(zlib.crc32(f"seeds of {dataset}".encode()))
        pooled = np.append(pooled, errors + normal_draws(gains.mean(), seed_variance(gains.tolist()), random))
    variance, image_variance = (variance_over_seeds(accuracies, own) for own in (variances, image_variances))
    return _DatasetEstimate(float(np.mean(accuracies)), variance, image_variance, pooled)


def _gains(cell: Cell, run: pd.DataFrame, reference: pd.DataFrame) -> np.ndarray:
    """Give the mean gain, followed by draws from its sampling distribution: bootstrap all-way, normal in episodes."""
    gains, random = outcomes(run) - outcomes(reference), np.random.RandomState(zlib.crc32(cell.dataset.encode()))
    if cell.protocol == "episodic":
        draws = normal_draws(gains.mean(), mean_variance(run, reference), random)
    else:
        draws = bootstrap_means(gains, random)
        # The bootstrap takes the images to be independent, so its draws are spread as far as their groups call for.
        draws += (draws - gains.mean()) * (np.sqrt(design_effect(gains, unpack_groups(run))) - 1)
    return np.append(gains.mean(), draws)


def _pooled(parts: list[_DatasetEstimate]) -> dict[str, float]:
    accuracies, variances, image_variances, draws = zip(*parts, strict=True)
    ci95, ci95_images = margin_of_mean(variances), margin_of_mean(image_variances)
    gains = np.mean(draws, axis=0)
    bounds = (gains[0], *percentile_interval(gains[1:])) if len(gains) > 1 else (np.nan,) * 3
    # Adding zero turns the -0.0 of a rounded tie into 0.0.
    rounded = {name: round(bound, 2) + 0.0 for name, bound in zip(GAINS, bounds, strict=True)}
    return {"accuracy": float(np.mean(accuracies)), "ci95": ci95, **rounded, "ci95_images": ci95_images}
