"""`nearest_layers`: for each dataset and stage, the tied layer that comes nearest to the published cells."""

from typing import Any

import pandas as pd

from aristotelian.report import captions, paper
from aristotelian.report.inputs import ReportInputs, as_csv
from aristotelian.report.published_cells import BAND, published_figures
from aristotelian.report.tables.markup import as_markup
from aristotelian.report.tied_cells import TIES, tied_cells
from aristotelian.study.config import scope

_STAGE = ["dataset", "backbone", "stage"]
_TITLE = "The tied layer that comes nearest to the published cells. It was chosen afterwards, and gives no verdict."
_MEASURES = [f"Within {BAND} points", "Mean gap"]
_HEADER = [
    *("Dataset", "Backbone", "Stage", "Tied layers"),
    *("The sweep's choice", *_MEASURES, "Nearest, chosen afterwards", *_MEASURES),
]


def render(inputs: ReportInputs) -> dict[str, bytes]:
    episodic = inputs.only("episodic")
    chosen = episodic.scores.groupby(_STAGE)["layer"].first()
    cells = tied_cells(inputs.by_experiment["tied_layers"])
    # Rounded as for a verdict, so that the two counts agree at the sweep's choice.
    cells["gap"] = (cells["accuracy"] - published_figures(cells, inputs.published)["accuracy"]).round(2).abs()
    rows = [
        {"study": inputs.study.name} | dict(zip(_STAGE, place, strict=True)) | _nearest(stage, chosen[place])
        for place, stage in cells.dropna(subset="gap").groupby(_STAGE, sort=False)
    ]
    note = [
        TIES,
        "A gap is a cell's distance from the published one, in points, and the nearest layer has the least mean gap. "
        "Choosing it by the published figures flatters it, so verdicts come from the sweep's own choice.",
        *(f"{scope.title(name)} is {captions.RECONSTRUCTION}." for name in _reconstructions(inputs, cells)),
        f"{captions.selection(episodic)} Published figures are from {paper.CITATION}.",
    ]
    return as_markup(_TITLE, _HEADER, list(map(_texts, rows)), " ".join(note)) | {"csv": as_csv(pd.DataFrame(rows))}


def _nearest(cells: pd.DataFrame, chosen: str) -> dict[str, Any]:
    """Compare the sweep's layer and the nearest with one stage's published cells. Of equals, the shallower is taken."""
    gaps = cells.groupby("layer", sort=False)["gap"]
    means = gaps.mean()
    row = {"tied_layers": " ".join(means.index), "cells": len(gaps.get_group(chosen))}
    for name, layer in {"sweep": chosen, "afterwards": means.idxmin()}.items():
        within = (gaps.get_group(layer) <= BAND).sum()
        row |= {f"{name}_layer": layer, f"{name}_within": within, f"{name}_gap": means[layer]}
    return row


def _reconstructions(inputs: ReportInputs, cells: pd.DataFrame) -> list[str]:
    return [name for name in cells["dataset"].unique() if captions.is_reconstruction(inputs.study, name)]


def _texts(row: dict[str, Any]) -> list[str]:
    texts = [scope.title(row["dataset"]), row["backbone"], str(row["stage"]), row["tied_layers"].replace(" ", ", ")]
    for name in ("sweep", "afterwards"):
        texts += [row[f"{name}_layer"], f"{row[f'{name}_within']} of {row['cells']}", f"{row[f'{name}_gap']:.2f}"]
    return texts
