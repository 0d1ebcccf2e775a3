"""Say why cells differ from the published ones, as far as the study's own scores show, and how many are unexplained."""

import numpy as np
import pandas as pd

from aristotelian.protocols.intervals import Z95
from aristotelian.report import paper
from aristotelian.report.published_cells import DIFFERS
from aristotelian.study.config import scope

RANGE = ["tied_low", "tied_high"]

_RUN = ["dataset", "backbone", "stage"]
_CELL = [*_RUN, "metric", "shots"]


def stage_1_ranges(cells: pd.DataFrame, sweep: pd.DataFrame, layers: pd.DataFrame) -> pd.DataFrame:
    """Give each cell's `tied_low` and `tied_high` accuracy over the layers within the 95% margin of the sweep's best.

    The arguments are `against_paper.csv`, `sweep.csv` and `layer_episodes.csv`. The last has only Stage 1.
    """
    peaks = sweep.groupby([*_RUN, "layer", "n_evaluated"], as_index=False)["accuracy"].max()
    best = peaks.groupby(_RUN)["accuracy"].transform("max")
    alike = peaks[peaks["accuracy"] >= best - Z95 * np.sqrt(best * (100 - best) / peaks["n_evaluated"])]
    ranges = layers.merge(alike[[*_RUN, "layer"]]).groupby(_CELL)["accuracy"].agg(tied_low="min", tied_high="max")
    return cells[_CELL].join(ranges, on=_CELL)[RANGE]


def explain(cells: pd.DataFrame, dataset: str) -> str:
    """Explain one dataset's differing cells. `cells` is `against_paper.csv`, with the columns of `RANGE`."""
    own = cells[cells["dataset"] == dataset]
    differing = own[own["verdict"] == DIFFERS]
    if differing.empty:
        return ""
    low, high = (f"{gap:+.1f}" for gap in differing["difference"].agg(["min", "max"]))
    sentences = [f"The gap is {low if low == high else f'{low} to {high}'} points where they differ."]
    if lucky := int(differing["published"].between(differing["tied_low"], differing["tied_high"]).sum()):
        sentences.append(
            f"The choice of layer could explain {lucky}: the published figure lies between ours at layers that the "
            "sweep scored alike."
        )
    if not (rest := len(differing) - lucky):
        return " ".join(sentences)
    versions = [name for name, original in paper.VERSIONS.items() if original == dataset]
    for name in versions:
        if (other := cells[cells["dataset"] == name]).empty:
            sentences.append("The paper cites another copy of these images, which was not run.")
            continue
        before, after = (rows["difference"].abs().mean() for rows in (own, other))
        if after < before:
            sentences.append(
                f"The copy of the images is a likely cause: on {scope.title(name)}, the mean gap falls from "
                f"{before:.1f} to {after:.1f} points."
            )
            return " ".join(sentences)
    untried = int(differing["tied_low"].isna().sum())
    remark = f", with no other layer tried for {'them' if untried == rest > 1 else untried}" if untried else ""
    return " ".join([*sentences, f"Unexplained: {rest}{remark}."])
