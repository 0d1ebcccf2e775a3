"""`selection_cost`: the paper's method with its choices made on test data, against the same on validation data."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from aristotelian.report import paper
from aristotelian.report.comparison.layout import as_tables, conditions, gain_text
from aristotelian.report.comparison.methods import describe, paper_runs, setting
from aristotelian.report.comparison.paired import Cell, PairedRun, cells, summarise
from aristotelian.report.inputs import ReportInputs

_BEST = "best stage and metric"
HEADLINES = {protocol: f"Stage {stage}, {metric}" for protocol, (stage, metric) in paper.HEADLINES.items()}


def render(inputs: ReportInputs) -> dict[str, bytes]:
    rows, means = summarise(_entries(inputs))
    shown = pd.concat([rows, means], ignore_index=True)
    shown = shown[(shown["method"] == _BEST) | (shown["method"] == shown["protocol"].map(HEADLINES))]
    rows.insert(rows.columns.get_loc("accuracy"), "accuracy_on_validation", rows["accuracy"] - rows["gain"])
    note = (
        "Test accuracy in percent, with layers and sizes chosen on validation data / on test data, as in the paper. In "
        "brackets is what the second gains, with its paired 95% interval. The best stage and metric are chosen in the "
        f"same two ways. The CSV has every stage and metric. {conditions(inputs, 'val_selected')}"
    )
    return as_tables(inputs, rows, shown.assign(label=shown["method"]), note, _text)


def _text(row: Any) -> str:
    return f"{row.accuracy - row.gain:.1f} / {row.accuracy:.1f}{gain_text(row)}"


def _entries(inputs: ReportInputs) -> Iterator[PairedRun]:
    runs = {experiment: dict(cells(scores)) for experiment, scores in inputs.by_experiment.items()}
    for cell, scores in runs["val_selected"].items():
        for (stage, metric), val_selected in scores.groupby(["stage", "metric"], sort=False):
            yield _entry(
                cell, f"Stage {stage}, {metric}", val_selected, setting(runs["test_selected"][cell], stage, metric)
            )
        yield _entry(cell, _BEST, *paper_runs(runs, cell))


def _entry(cell: Cell, name: str, val_selected: pd.DataFrame, test_selected: pd.DataFrame) -> PairedRun:
    choices = {"choice_on_validation": describe(val_selected), "choice": describe(test_selected)}
    return PairedRun(cell, name, "test", test_selected, val_selected, choices)
