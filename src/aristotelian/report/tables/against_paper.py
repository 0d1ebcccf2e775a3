"""`against_paper`: each episodic cell beside the published one."""

from typing import Any

from aristotelian.report import captions, paper
from aristotelian.report.inputs import ReportInputs, as_csv
from aristotelian.report.published_cells import INTERVAL, RULE, compared_cells
from aristotelian.report.tables.few_shot import describe_choice
from aristotelian.report.tables.markup import as_markup, joined
from aristotelian.study.config import scope

_COLUMNS = [
    *("study", "dataset", "backbone", "metric", "stage", "shots", "accuracy", "ci95", "ci95_images", "published"),
    *("published_ci95", "difference", "difference_low", "difference_high", "verdict", "selection", "layer"),
    *("n_components_used", "n_words_used", "conditions"),
]


def render(inputs: ReportInputs) -> dict[str, bytes]:
    cells = compared_cells(inputs)
    note = (
        f"{RULE} {INTERVAL} A is the number of PCA components, and V that of k-means centroids. "
        f"{captions.selection(inputs)} Published figures are from {paper.CITATION}."
    )
    blocks, parts = cells.groupby(["dataset", "backbone"], sort=False), []
    for position, ((dataset, _), block) in enumerate(blocks, start=1):
        header = ["Method", "Layer"]
        for shots in block["shots"].unique():
            header += [f"Ours, {shots}-shot", "Published", "Difference", "Verdict"]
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
    return joined(parts) | {"csv": as_csv(cells[_COLUMNS])}


def _texts(cell: Any) -> list[str]:
    difference = f"{cell.difference:+.2f} ({cell.difference_low:+.1f} to {cell.difference_high:+.1f})"
    return [f"{cell.accuracy:.2f}", f"{cell.published:.2f}", difference, cell.verdict]
