"""`against_paper`: each episodic cell beside the published one."""

from typing import Any

import pandas as pd

from aristotelian.report import captions, paper
from aristotelian.report.inputs import ReportInputs, as_csv
from aristotelian.report.published_cells import INTERVAL, RULE, compared_cells
from aristotelian.report.tables.few_shot import describe_choice
from aristotelian.report.tables.markup import as_markup, joined
from aristotelian.report.tied_cells import TIES, with_ranges
from aristotelian.study.config import scope

_COLUMNS = [
    *("study", "dataset", "backbone", "metric", "stage", "shots", "accuracy", "ci95", "ci95_images", "published"),
    *("published_ci95", "difference", "difference_low", "difference_high", "verdict", "selection", "layer"),
    *("n_components_used", "n_words_used", "conditions"),
]


def render(inputs: ReportInputs) -> dict[str, bytes]:
    episodic = inputs.only("episodic")
    cells, ranges = compared_cells(episodic)[_COLUMNS], ""
    if "tied_layers" in inputs.by_experiment:
        cells = with_ranges(cells, inputs.by_experiment["tied_layers"])
        ranges = f"{TIES} Their range includes our figure, and has no part in the verdict. "
    note = (
        f"{RULE} {INTERVAL} A is the number of PCA components, and V that of k-means centroids. "
        f"{ranges}{captions.selection(episodic)} Published figures are from {paper.CITATION}."
    )
    blocks, parts = cells.groupby(["dataset", "backbone"], sort=False), []
    for position, ((dataset, _), block) in enumerate(blocks, start=1):
        header, ranged = ["Method", "Layer"], ["Over tied layers"] if _range(block.iloc[0]) else []
        for shots in block["shots"].unique():
            header += [f"Ours, {shots}-shot", *ranged, "Published", "Difference", "Verdict"]
        body = [
            [
                f"{metric.capitalize()}, Stage {stage}",
                describe_choice(row),
                *(t for cell in row.itertuples() for t in _texts(cell)),
            ]
            for (metric, stage), row in block.groupby(["metric", "stage"], sort=False)
        ]
        title = f"{scope.title(dataset)}, accuracy in percent: {block['conditions'].iloc[0]}."
        parts.append(as_markup(title, header, body, note if position == len(blocks) else ""))
    return joined(parts) | {"csv": as_csv(cells)}


def _texts(cell: Any) -> list[str]:
    difference = f"{cell.difference:+.2f} ({cell.difference_low:+.1f} to {cell.difference_high:+.1f})"
    return [f"{cell.accuracy:.2f}", *_range(cell), f"{cell.published:.2f}", difference, cell.verdict]


def _range(cell: Any) -> list[str]:
    """Give the text of a cell's range over the tied layers, or nothing if its dataset was not scored at those."""
    return [f"{cell.tied_low:.2f} to {cell.tied_high:.2f}"] if pd.notna(getattr(cell, "tied_low", None)) else []
