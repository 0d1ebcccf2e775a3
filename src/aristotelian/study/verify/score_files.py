"""Compare a rerun's file of scores with the committed one."""

import io
from pathlib import Path

import pandas as pd

from aristotelian.protocols.scores import load_origin, load_scores
from aristotelian.report.episodes import summarise_episodes
from aristotelian.report.inputs import as_csv
from aristotelian.study.committed.entries import Entry
from aristotelian.study.verify.cells import CHOICE, Differences, compare_tables

# For each experiment, the result table whose key columns identify its rows.
_TABLES = {"sweep": "sweep", "every_layer": "layer_episodes", "tied_layers": "tied_layers", "alignment": "alignment"}


def same_images(ours: Path, theirs: Path) -> bool:
    """Say whether two runs used the same images. It compares pixels, so a repacked archive counts as the same."""
    return load_origin(ours)["plan"] == load_origin(theirs)["plan"]


def compare_scores(entry: Entry, ours: Path, theirs: Path, tolerance: float) -> Differences:
    mine, other = _summary(ours, entry), _summary(theirs, entry)
    name = _TABLES.get(entry.experiment, "episodic" if "episodes" in mine else "all_way")
    if same_images(ours, theirs):
        return compare_tables(name, mine, other, tolerance)
    if entry.experiment == "alignment":
        return Differences(skipped="the runs used different images, and CKA has no confidence interval")
    # On different images the sweep may choose other layers. That is reported, but only the accuracies can fail.
    return compare_tables(name, mine, other, tolerance, [entry.pair.dataset], CHOICE)


def _summary(path: Path, entry: Entry) -> pd.DataFrame:
    """Load scores as a table of strings, with a row for each setting or trial."""
    scores = load_scores(path).assign(**entry.pair._asdict())
    scores = summarise_episodes(scores) if "episode" in scores else scores
    numbers = scores[[column for column in scores if not isinstance(scores[column].iloc[0], bytes)]]
    text = as_csv(numbers, decimals=4 if entry.experiment == "alignment" else 2)
    return pd.read_csv(io.BytesIO(text), dtype=str, keep_default_na=False)
