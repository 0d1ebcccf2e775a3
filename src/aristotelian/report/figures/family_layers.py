"""Figures 8 to 15: one family's accuracy layer by layer, on each dataset of one group."""

import numpy as np

from aristotelian.plots import COLOURS, MARKERS, finish, panels
from aristotelian.report import captions
from aristotelian.report.aggregates import by_dataset
from aristotelian.report.figures.canvas import layer_ticks, ordered_backbones
from aristotelian.report.inputs import STAGES, ReportInputs
from aristotelian.study.config import scope


def render(inputs: ReportInputs) -> dict[str, bytes]:
    points = by_dataset(inputs.scores, ["backbone", "stage", "depth", "layer"], "mean")
    backbones, datasets = ordered_backbones(points), list(points["dataset"].unique())
    figure, grid = panels(len(backbones), len(STAGES), (4.2, 3.2))
    for (row, column), axes in np.ndenumerate(grid):
        panel = points[(points["backbone"] == backbones[row]) & (points["stage"] == column + 1)]
        for dataset, line in panel.groupby("dataset", sort=False):
            number = datasets.index(dataset)
            axes.plot(
                line["depth"],
                line["accuracy"],
                label=scope.title(dataset),
                color=COLOURS[number % len(COLOURS)],
                marker=MARKERS[number % len(MARKERS)],
                linestyle="solid" if number < len(COLOURS) else "dashed",
                markevery=1 + len(line) // 26,
                markersize=3.5,
                linewidth=1,
            )
        layer_ticks(axes, panel, most=9)
        axes.set_title(f"{backbones[row]}, {STAGES[column + 1]}", fontsize=10)
        axes.set_ylim(points["accuracy"].min() - 3, points["accuracy"].max() + 3)
        axes.set_ylabel("" if column else "Accuracy (%)")
    return finish(figure, f"Accuracy, averaged over the sizes of Stages 2 and 3. {captions.sweep(inputs)}")
