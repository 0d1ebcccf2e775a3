"""What a study's figures share: panels by backbone, grouped bars, and an axis of layers."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from aristotelian.backbones.catalog import BACKBONES
from aristotelian.plots import COLOURS, HATCHES, label_layers, panels
from aristotelian.report.catalog import GROUPS


def ordered_backbones(frame: pd.DataFrame) -> list[str]:
    """List the frame's backbones: the built-in ones by family and size, and then the study's own."""
    present = list(frame["backbone"].unique())
    return [name for name in BACKBONES if name in present] + [name for name in present if name not in BACKBONES]


def wrapped_panels(count: int, inches: tuple[float, float]) -> tuple[Figure, list[Axes]]:
    """Make a figure with `count` panels, in rows of up to three."""
    figure, grid = panels(math.ceil(count / 3), min(count, 3), inches)
    for axes in grid.flat[count:]:
        axes.remove()
    return figure, list(grid.flat[:count])


def backbones_by_groups(frame: pd.DataFrame) -> tuple[Figure, list[tuple[Axes, pd.DataFrame]]]:
    """Make a grid with a column for each group of datasets and a panel for each backbone that ran on it.

    Returns the figure, and each panel's axes with its rows of `frame`.
    """
    groups = [group for group in GROUPS if group in set(frame["group"])]
    backbones = [ordered_backbones(frame[frame["group"] == group]) for group in groups]
    figure, grid = panels(max(map(len, backbones)), len(groups))
    filled = []
    for (row, column), axes in np.ndenumerate(grid):
        if row >= len(backbones[column]):
            axes.remove()
            continue
        backbone, group = backbones[column][row], groups[column]
        axes.set_title(f"{backbone}, {GROUPS[group]} datasets", fontsize=11)
        axes.set_ylabel("Accuracy (%)")
        filled.append((axes, frame[(frame["backbone"] == backbone) & (frame["group"] == group)]))
    return figure, filled


def grouped_bars(axes: Axes, ticks: Sequence[str], series: Mapping[str, pd.DataFrame]) -> None:
    """Draw a group of bars, centred on each tick. Each series has a `mean` and a `std` for each tick.

    A series whose mean is missing has no bar there.
    """
    width, top = 0.8 / len(series), 100.0
    present = np.array([values["mean"].notna() for values in series.values()])
    offsets = width * (present.cumsum(axis=0) - (present.sum(axis=0) + 1) / 2)
    for position, (label, values) in enumerate(series.items()):
        spread = values["std"].fillna(0)
        drawn = axes.bar(
            np.arange(len(ticks)) + offsets[position],
            values["mean"],
            width,
            yerr=spread,
            label=label,
            color=COLOURS[position],
            hatch=HATCHES[position],
            edgecolor="white",
            error_kw={"elinewidth": 0.8},
        )
        texts = ["" if np.isnan(mean) else f"{mean:.1f}" for mean in values["mean"]]
        backing = {"facecolor": "white", "edgecolor": "none", "pad": 0.5}
        axes.bar_label(drawn, texts, padding=2, fontsize=8, bbox=backing)
        top = max(top, (values["mean"] + spread).max())
    axes.set_xticks(range(len(ticks)), ticks)
    axes.set(ylabel="Accuracy (%)", ylim=(0, top + 8), yticks=np.arange(0, 101, 20))


def layer_ticks(axes: Axes, rows: pd.DataFrame, most: int) -> None:
    layers = rows.drop_duplicates("depth").sort_values("depth")
    label_layers(axes, list(layers["depth"]), list(layers["layer"]), most)
