"""What all figures share: colours, panels, bars, a caption, and files that are the same on every run."""

import io
import textwrap
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from aristotelian.backbones.catalog import BACKBONES
from aristotelian.report.catalog import GROUPS

# Okabe and Ito's palette, less its yellow. It stays distinct with any common colour blindness.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#000000")
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "*", "<", ">", "h")
HATCHES = ("", "//", "..", "xx", "\\\\", "++", "oo")

_LEAST_WIDTH = 7.0
_CHARACTERS_PER_INCH = 14
_LEGEND_COLUMN_INCHES = 2.0
_LINE_INCHES = 0.17


def panels(rows: int, columns: int, inches: tuple[float, float] = (5.6, 3.4)) -> tuple[Figure, np.ndarray]:
    figure = Figure((max(_LEAST_WIDTH, inches[0] * columns), inches[1] * rows), layout="constrained")
    grid = figure.subplots(rows, columns, squeeze=False)
    for axes in grid.flat:
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(axis="y", color="0.9")
        axes.set_axisbelow(True)
    return figure, grid


def ordered_backbones(frame: pd.DataFrame) -> list[str]:
    """By family and size, and then the study's own."""
    present = list(frame["backbone"].unique())
    return [name for name in BACKBONES if name in present] + [name for name in present if name not in BACKBONES]


def backbones_by_groups(frame: pd.DataFrame) -> tuple[Figure, list[tuple[Axes, pd.DataFrame]]]:
    """A column for each group of datasets, with a panel for each backbone that ran on it, and each panel's rows."""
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
    """Each series has a `mean` and a `std` for each tick; a missing mean draws nothing."""
    width, top = 0.8 / len(series), 100.0
    for position, (label, values) in enumerate(series.items()):
        spread = values["std"].fillna(0)
        drawn = axes.bar(
            np.arange(len(ticks)) + width * (position + 0.5) - 0.4,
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
    """Label depths by their layers' numbers, counting back from the last so that it always has a label."""
    layers = rows.drop_duplicates("depth").sort_values("depth")
    ticks = layers.iloc[:: -(1 + (len(layers) - 1) // most)]
    axes.set_xticks(ticks["depth"], [short_layer(layer) for layer in ticks["layer"]], fontsize=8)
    axes.set_xlabel("Layer")


def short_layer(layer: str) -> str:
    return layer.removeprefix("block").removeprefix("conv")


def finish(figure: Figure, caption: str) -> dict[str, bytes]:
    """Add one legend above and the caption below, and give the PNG and the PDF."""
    width, height = figure.get_size_inches()
    lines = textwrap.wrap(caption, int(width * _CHARACTERS_PER_INCH), break_on_hyphens=False)
    figure.supxlabel("\n".join(lines), x=0.01, ha="left", fontsize=8.5, color="0.25", parse_math=False)
    legend, columns = dict(_legend_entries(figure)), int(width / _LEGEND_COLUMN_INCHES)
    if legend:
        figure.legend(legend.values(), legend, loc="outside upper center", ncols=columns, frameon=False)
    figure.set_figheight(height + _LINE_INCHES * (len(lines) + 1.5 * np.ceil(len(legend) / columns)))
    files = {}
    for suffix, metadata in (("png", None), ("pdf", {"CreationDate": None})):
        buffer = io.BytesIO()
        figure.savefig(buffer, format=suffix, dpi=150, metadata=metadata)
        files[suffix] = buffer.getvalue()
    return files


def _legend_entries(figure: Figure) -> Iterator[tuple[str, Artist]]:
    for axes in figure.axes:
        handles, labels = axes.get_legend_handles_labels()
        yield from zip(labels, handles, strict=True)
