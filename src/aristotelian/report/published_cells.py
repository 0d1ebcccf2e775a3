"""Our episodic cells beside those of the paper's Tables 3 and 4, each with its difference and a verdict."""

import numpy as np
import pandas as pd

from aristotelian.report import captions, paper
from aristotelian.report.claims.evidence import INCONCLUSIVE, NOT_TESTABLE
from aristotelian.report.episodes import in_order, summarise_episodes
from aristotelian.report.inputs import ReportInputs
from aristotelian.study.config import scope
from aristotelian.study.config.quick import sampled_classes

REPRODUCES, DIFFERS = "reproduces", "differs"
# The tolerance, in percentage points. The paper states no checkpoint, image size or covariance estimator.
BAND = 3
RULE = (
    f"A cell reproduces if ours is within {BAND} points of the published figure, either way. It differs if the 95% "
    "interval of the difference lies wholly outside that, and is otherwise inconclusive."
)
INTERVAL = "That interval covers our draw of images and of episodes, and the paper's draw of episodes."

_CELL = ["dataset", "metric", "stage", "shots"]


def published_figures(ours: pd.DataFrame, published: pd.DataFrame) -> pd.DataFrame:
    """Look up the paper's `accuracy` and `ci95` for each of our cells. They are NaN for other backbones."""
    cells = ours[_CELL].assign(
        dataset=ours["dataset"].map(paper.published_as), backbone=ours["backbone"].map(paper.counts_as)
    )
    theirs = cells.merge(published[published["method"] == paper.METHOD], "left", on=list(cells))
    return theirs[["accuracy", "ci95"]].set_axis(ours.index)


def compared_cells(inputs: ReportInputs) -> pd.DataFrame:
    """Give a row, with a difference and a verdict, for each of our cells that the paper also has."""
    study, ours = inputs.study, summarise_episodes(inputs.scores)
    theirs = published_figures(ours, inputs.published)
    cells = ours.assign(published=theirs["accuracy"], published_ci95=theirs["ci95"]).dropna(subset="published")
    # Rounded first, so that a verdict is the one that a reader would give from the table.
    cells["difference"] = (cells["accuracy"] - cells["published"]).round(2)
    margin = np.hypot(cells["ci95_images"], cells["published_ci95"]).round(2)
    cells["difference_low"], cells["difference_high"] = (
        (cells["difference"] + sign * margin).round(2) for sign in (-1, 1)
    )
    departs = [bool(paper.departures(study, "episodic", dataset)) for dataset in cells["dataset"]]
    outside = (cells["difference_low"] > BAND) | (cells["difference_high"] < -BAND)
    cases = {NOT_TESTABLE: np.array(departs), REPRODUCES: cells["difference"].abs() <= BAND, DIFFERS: outside}
    cells["verdict"] = np.select(list(cases.values()), list(cases), INCONCLUSIVE)
    cells["conditions"] = [_conditions(inputs, cell) for _, cell in cells.iterrows()]
    datasets = (*paper.NATURAL, *paper.VERSIONS)
    return in_order(cells, dataset=datasets, backbone=study.episodic.backbones, metric=study.episodic.metrics)


def _conditions(inputs: ReportInputs, cell: pd.Series) -> str:
    """Describe the conditions of a cell's run that differ from the paper's, or that the paper does not state."""
    study = inputs.study
    parts = [f"{cell['backbone']} in {cell['precision']}", f"{captions.pool(study.episodic.images_per_class)} a class"]
    if sampled := sampled_classes(study, cell["dataset"]):
        parts.append(f"{sampled[0]} of {sampled[1]} classes")
    if len(study.seeds) > 1:
        parts.append(f"only the seed {cell['seed']}")
    if captions.is_reconstruction(study, cell["dataset"]):
        parts.append(captions.RECONSTRUCTION)
    if cell["copy"]:
        parts.append(cell["copy"])
    if scope.dataset_options(study, cell["dataset"]).folder:
        parts.append("local image files")
    if departures := paper.departures(study, "episodic", cell["dataset"]):
        parts.append(f"another {', '.join(departures)}")
    return "; ".join(parts)
