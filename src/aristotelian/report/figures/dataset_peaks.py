"""Figure 6: each dataset's best accuracy at each stage."""

from typing import Any

import numpy as np

from aristotelian.plots import COLOURS, MARKERS, finish
from aristotelian.report import captions
from aristotelian.report.aggregates import by_dataset
from aristotelian.report.figures.canvas import backbones_by_groups
from aristotelian.report.inputs import STAGES, ReportInputs
from aristotelian.study.config import scope


def render(inputs: ReportInputs) -> dict[str, bytes]:
    figure, filled = backbones_by_groups(by_dataset(inputs.scores, ["backbone", "stage"], "max"))
    for axes, panel in filled:
        titles = [scope.title(name).removesuffix("MNIST") for name in panel["dataset"].unique()]
        for stage, peaks in panel.groupby("stage"):
            places = np.arange(len(titles)) + 0.2 * (stage - 2)
            axes.plot(places, peaks["accuracy"], MARKERS[stage - 1], color=COLOURS[stage - 1], label=STAGES[stage])
        slant: dict[str, Any] = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if len(titles) > 4 else {}
        axes.set_xticks(range(len(titles)), titles, fontsize=9, **slant)
        axes.set_xticks(np.arange(len(titles) - 1) + 0.5, minor=True)
        axes.tick_params("x", which="minor", length=0)
        axes.grid(axis="x", which="minor", color="0.9")
        axes.set_xlim(-0.5, len(titles) - 0.5)
    return finish(figure, f"The best accuracy over layers and sizes. {captions.sweep(inputs)}")
