"""`learning_curves`: each method's accuracy against the number of labelled examples of a class."""

import io

import numpy as np
import pandas as pd
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from aristotelian.plots import COLOURS, MARKERS, finish, panels
from aristotelian.report.comparison.main_table import accuracies, describe
from aristotelian.report.inputs import ReportInputs
from aristotelian.study.config import scope

# The methods stand side by side at each number of examples, over this share of the gap to the next. More would
# change which of two steep curves looks the higher.
_SPREAD = 0.06
_LINES = ("solid", "dashed", "dotted")


def render(inputs: ReportInputs) -> dict[str, bytes]:
    rows = accuracies(inputs)
    rows["examples"] = rows["shots"].fillna(inputs.study.all_way.labelled_per_class).astype(int)
    methods, datasets = list(rows["method"].unique()), rows.groupby("dataset", sort=False)
    figure, grid = _panels(datasets["backbone"].nunique().tolist())
    for line, (dataset, own) in zip(grid, datasets, strict=True):
        for axes, (backbone, block) in zip(line, own.groupby("backbone", sort=False), strict=True):
            _draw(axes, block, methods)
            axes.set_title(f"{scope.title(dataset)}, {backbone}", fontsize=10)
    caption = f"Accuracy with 95% intervals. {describe(inputs)}"
    return {"png": finish(figure, caption)["png"], "pdf": _without_caption(figure)}


def _panels(counts: list[int]) -> tuple[Figure, list[list[Axes]]]:
    """Make `counts` panels for each dataset, which share their accuracies. With one each, a row has up to three."""
    across = max(counts) if max(counts) > 1 else min(3, len(counts))
    per_dataset = across if max(counts) > 1 else 1
    figure, grid = panels(-(-len(counts) * per_dataset // across), across, (3.5, 2.9))
    lines = [list(grid.flat[place * per_dataset :][:count]) for place, count in enumerate(counts)]
    for axes in set(grid.flat).difference(*lines):
        axes.remove()
    for first, *others in lines:
        for axes in others:
            axes.sharey(first)
    return figure, lines


def _draw(axes: Axes, block: pd.DataFrame, methods: list[str]) -> None:
    counts, curves = np.sort(block["examples"].unique()), block.groupby("method", sort=False)
    places = np.log2(counts)
    gap = np.diff(places).min() if len(places) > 1 else 1
    shifts = gap * _SPREAD * ((np.arange(len(curves)) + 0.5) / len(curves) - 0.5)
    for shift, (method, curve) in zip(shifts, curves, strict=True):
        number = methods.index(method)
        axes.errorbar(
            np.log2(curve["examples"]) + shift,
            curve["accuracy"],
            curve["ci95"].fillna(0),
            # Matplotlib would read `$` as the start of a formula, and leave out a label that starts with `_`.
            label=" " + method.replace("$", r"\$"),
            color=COLOURS[number % len(COLOURS)],
            marker=MARKERS[number % len(MARKERS)],
            markersize=4,
            linestyle=_LINES[number // len(COLOURS) % len(_LINES)],
            linewidth=1.1,
            elinewidth=0.6,
        )
    axes.set_xticks(places, [f"at most {count}" if block["shots"].isna().all() else str(count) for count in counts])
    axes.set(xlabel="Labelled examples a class", ylabel="Accuracy (%)")


def _without_caption(figure: Figure) -> bytes:
    """Save a finished figure for a paper, which sets its own caption and may refuse Type 3 fonts."""
    caption = figure.supxlabel(figure.get_supxlabel(), fontsize=8.5, parse_math=False)
    figure.set_figheight(figure.get_figheight() - caption.get_window_extent().height / figure.dpi)
    caption.set_text("")
    with rc_context({"pdf.fonttype": 42}):
        figure.savefig(buffer := io.BytesIO(), format="pdf", metadata={"CreationDate": None})
    return buffer.getvalue()
