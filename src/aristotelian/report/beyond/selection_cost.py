"""`selection_cost`: the paper's method with its choices made on test data, against the same on validation data."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from aristotelian.report import paper
from aristotelian.report.beyond.layout import as_tables, conditions, gain_text
from aristotelian.report.beyond.methods import describe, paper_runs, setting
from aristotelian.report.beyond.paired import Cell, Entry, cells, summarise
from aristotelian.report.material import Material

_BEST = "best stage and metric"
HEADLINES = {protocol: f"Stage {stage}, {metric}" for protocol, (stage, metric) in paper.HEADLINES.items()}


def render(material: Material) -> dict[str, bytes]:
    rows, means = summarise(_entries(material))
    shown = pd.concat([rows, means], ignore_index=True)
    shown = shown[(shown["method"] == _BEST) | (shown["method"] == shown["protocol"].map(HEADLINES))]
    rows.insert(rows.columns.get_loc("accuracy"), "accuracy_on_validation", rows["accuracy"] - rows["gain"])
    note = (
        "Test accuracy in percent, with layers and sizes chosen on validation data / on test data, as in the paper. In "
        "brackets is what the second gains, with its paired 95% interval. The best stage and metric are chosen in the "
        f"same two ways. The CSV has every stage and metric. {conditions(material, 'honest')}"
    )
    return as_tables(material, rows, shown.assign(label=shown["method"]), note, _text)


def _text(row: Any) -> str:
    return f"{row.accuracy - row.gain:.1f} / {row.accuracy:.1f}{gain_text(row)}"


def _entries(material: Material) -> Iterator[Entry]:
    runs = {role: dict(cells(scores)) for role, scores in material.by_role.items()}
    for cell, scores in runs["honest"].items():
        for (stage, metric), honest in scores.groupby(["stage", "metric"], sort=False):
            yield _entry(cell, f"Stage {stage}, {metric}", honest, setting(runs["flattered"][cell], stage, metric))
        yield _entry(cell, _BEST, *paper_runs(runs, cell))


def _entry(cell: Cell, name: str, honest: pd.DataFrame, flattered: pd.DataFrame) -> Entry:
    choices = {"choice_on_validation": describe(honest), "choice": describe(flattered)}
    return Entry(cell, name, "test", flattered, honest, choices)
