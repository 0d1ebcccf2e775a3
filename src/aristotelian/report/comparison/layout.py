"""Paired results as a CSV, and as a table for each backbone, protocol and number of shots."""

from collections.abc import Callable, Iterator
from typing import Any

import pandas as pd

from aristotelian.report import captions
from aristotelian.report.comparison.paired import MEAN
from aristotelian.report.inputs import ReportInputs, as_csv
from aristotelian.report.tables.markup import as_markup, joined
from aristotelian.study.config import scope


def gain_text(row: Any) -> str:
    return "" if pd.isna(row.gain) else f" ({row.gain:+.1f}; {row.gain_low:+.1f} to {row.gain_high:+.1f})"


def accuracy_text(row: Any) -> str:
    return f"{row.accuracy:.1f}{gain_text(row)}"


def blocks(rows: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    for (backbone, shots), block in rows.groupby(["backbone", "shots"], sort=False, dropna=False):
        yield f"{backbone}, {'all-way' if pd.isna(shots) else f'{shots}-shot'}", block


def conditions(inputs: ReportInputs, experiment: str) -> str:
    """Say which images `experiment` was scored on, and what its intervals cover."""
    study, scores, sentences = inputs.study, inputs.by_experiment[experiment], []
    if study.all_way.datasets:
        own = scores[scores["group"] == "all_way"]
        sentences.append(
            f"All-way, {captions.count(own['n_evaluated'])} {study.all_way.split} images were scored with at most "
            f"{study.all_way.labelled_per_class} labelled a class, on "
            f"{captions.dataset_list(inputs, study.all_way.datasets)}; intervals resample those images."
        )
    if (episodic := study.episodic).datasets:
        sentences.append(
            f"The {episodic.episodes} {episodic.ways}-way episodes were drawn from "
            f"{episodic.images_per_class or 'all'} images of each {episodic.split} class; intervals cover the draw "
            "of both the episodes and those images."
        )
    return " ".join([*sentences, captions.conditions(inputs.only(experiment))])


def as_tables(
    inputs: ReportInputs, rows: pd.DataFrame, shown: pd.DataFrame, note: str, text: Callable[[Any], str] = accuracy_text
) -> dict[str, bytes]:
    """Write `rows` as the CSV, and `shown` as the Markdown and LaTeX tables, whose rows its column `label` names."""
    parts, found = [], list(blocks(shown))
    for position, (title, block) in enumerate(found, start=1):
        datasets = list(block["dataset"].unique())
        datasets = datasets if len(datasets) > 2 else datasets[:1]
        body = []
        for label, own in block.groupby("label", sort=False):
            texts = {row.dataset: text(row) for row in own.itertuples()}
            body.append([label, *(texts.get(dataset, "") for dataset in datasets)])
        header = ["Method", *("Mean" if dataset == MEAN else scope.title(dataset) for dataset in datasets)]
        parts.append(as_markup(f"{title}.", header, body, note if position == len(found) else ""))
    return joined(parts) | {"csv": as_csv(rows.assign(study=inputs.study.name)[["study", *rows]])}
