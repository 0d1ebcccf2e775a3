"""`tied_layers.csv`: each episodic cell at each layer that the sweep cannot tell from its best."""

import pandas as pd

from aristotelian.protocols.scores import SIZE_COLUMNS
from aristotelian.report.episodes import summarise_episodes
from aristotelian.report.inputs import ReportInputs, as_csv

TIES = (
    "A layer is tied if the sweep cannot tell it from that stage's best: the 95% interval of their paired difference "
    "includes zero. Each is scored in the same episodes, at its own best sizes."
)

_CELL = ["dataset", "backbone", "metric", "stage", "shots"]
_COLUMNS = [
    *("study", "dataset", "backbone", "selection", "stage", "layer", "depth", *SIZE_COLUMNS),
    *("metric", "shots", "episodes", "accuracy", "ci95", "ci95_images"),
]


def render(inputs: ReportInputs) -> dict[str, bytes]:
    return {"csv": as_csv(summarise_episodes(inputs.scores)[_COLUMNS])}


def tied_cells(scores: pd.DataFrame) -> pd.DataFrame:
    """Give the mean `accuracy` of each cell at each tied layer."""
    return scores.groupby([*_CELL, "layer"], sort=False)[["accuracy"]].mean().reset_index()


def with_ranges(cells: pd.DataFrame, scores: pd.DataFrame) -> pd.DataFrame:
    """Add each cell's lowest and highest accuracy over the tied layers. They are NaN for a dataset not in `scores`."""
    ranges = tied_cells(scores).groupby(_CELL)["accuracy"].agg(tied_low="min", tied_high="max")
    return cells.join(ranges, _CELL)
