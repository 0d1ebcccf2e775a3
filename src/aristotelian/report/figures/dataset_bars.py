"""Figure 7: each dataset's all-way accuracy for each stage and metric."""

import math

from aristotelian.plots import finish, panels
from aristotelian.report import captions
from aristotelian.report.figures.canvas import grouped_bars
from aristotelian.report.inputs import STAGES, ReportInputs
from aristotelian.study.config import scope


def render(inputs: ReportInputs) -> dict[str, bytes]:
    protocol = inputs.study.all_way
    pairs = inputs.scores.groupby(["backbone", "dataset"], sort=False)
    columns = min(3, len(pairs))
    figure, grid = panels(math.ceil(len(pairs) / columns), columns, (4.3, 2.8))
    for axes, ((backbone, dataset), trials) in zip(grid.flat, pairs, strict=False):
        bars = trials.groupby(["metric", "stage"])["accuracy"].agg(["mean", "std"])
        ticks = [f"Stage {stage}" for stage in STAGES]
        grouped_bars(axes, ticks, {metric.capitalize(): bars.loc[metric] for metric in protocol.metrics})
        axes.set_title(f"{scope.title(dataset)}, {backbone}", fontsize=11)
    for axes in grid.flat[len(pairs) :]:
        axes.remove()
    return finish(figure, f"All-way accuracy: mean and SD over {protocol.trials} trials. {captions.all_way(inputs)}")
