"""`alignment.csv`, the linear CKA between layers, and `alignment_map`, its mean over each group of datasets."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.image import AxesImage

from aristotelian.plots import finish, panels, short_layer
from aristotelian.report import captions
from aristotelian.report.aggregates import without_repeats
from aristotelian.report.catalog import GROUPS
from aristotelian.report.figures.canvas import ordered_backbones
from aristotelian.report.inputs import ReportInputs, as_csv
from aristotelian.study.config import scope

_ONE, _OTHER = ["backbone", "depth"], ["other_backbone", "other_depth"]
# With more layers than this, the axes name only the backbones.
_MAX_LAYER_LABELS = 45


def render(inputs: ReportInputs) -> dict[str, bytes]:
    scores = inputs.scores
    if inputs.name == "alignment":
        columns = ["study", "dataset", "backbone", "layer", "other_backbone", "other_layer", "cka", "pooling", "images"]
        return {"csv": as_csv(scores[columns].assign(cka=scores["cka"].map("{:.3f}".format)))}
    groups = dict(iter(without_repeats(scores).groupby("group", sort=False)))
    figure, grid = panels(1, len(groups), (6.2, 5.8))
    for (group, rows), axes in zip(groups.items(), grid.flat, strict=True):
        image = _draw(axes, rows)
        axes.set_title(f"{GROUPS[group].capitalize()} datasets", fontsize=11)
    figure.colorbar(image, ax=grid, label="Linear CKA", shrink=0.7)
    caption = (
        f"Debiased linear CKA between layers, on {captions.count(scores['images'])} training images of each dataset, "
        f"as the mean over datasets: {captions.dataset_list(inputs, scope.datasets(inputs.study))}. Depth runs "
        f"rightwards and upwards. {captions.conditions(inputs)}"
    )
    return finish(figure, caption)


def _draw(axes: Axes, rows: pd.DataFrame) -> AxesImage:
    order = ordered_backbones(rows)
    layers = rows.drop_duplicates(_ONE).assign(rank=lambda frame: frame["backbone"].map(order.index))
    layers = layers.sort_values(["rank", "depth"])
    index = pd.MultiIndex.from_frame(layers[_ONE])
    half = rows.pivot_table("cka", _ONE, _OTHER).reindex(index=index, columns=index).to_numpy()
    image = axes.imshow(np.where(np.isnan(half), half.T, half), "viridis", vmin=0, vmax=1, origin="lower")
    sizes = layers.groupby("rank").size().to_numpy()
    ends = sizes.cumsum() - 0.5
    for end in ends[:-1]:
        axes.axhline(end, color="white", linewidth=1.2)
        axes.axvline(end, color="white", linewidth=1.2)
    numbered = len(layers) <= _MAX_LAYER_LABELS
    for axis, along in ((axes.xaxis, 0), (axes.yaxis, 90)):
        numbers = layers["layer"].map(short_layer) if numbered else []
        axis.set_ticks(range(len(numbers)), numbers, fontsize=7, rotation=90 - along)
        axis.remove_overlapping_locs = False
        axis.set_ticks(ends - sizes / 2, order, minor=True, rotation=along if numbered else 90 - along)
        axis.set_tick_params(which="minor", length=0, pad=28 if numbered else 3, labelsize=10 if numbered else 7)
    for label in axes.get_yticklabels(minor=True):
        label.set_verticalalignment("center")
    axes.grid(False)
    return image
