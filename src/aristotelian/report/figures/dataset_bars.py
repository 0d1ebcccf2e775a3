"""Figure 7: each dataset's all-way accuracy for each stage and metric."""

import numpy as np

from aristotelian.plots import finish
from aristotelian.protocols.scores import commonest_class_share
from aristotelian.report import captions
from aristotelian.report.figures.canvas import grouped_bars, wrapped_panels
from aristotelian.report.inputs import STAGES, ReportInputs
from aristotelian.study.config import scope


def render(inputs: ReportInputs) -> dict[str, bytes]:
    protocol = inputs.study.all_way
    pairs = inputs.scores.groupby(["backbone", "dataset"], sort=False)
    figure, grid = wrapped_panels(len(pairs), (4.3, 3.0))
    for axes, ((backbone, dataset), trials) in zip(grid, pairs, strict=True):
        bars = trials.groupby(["metric", "stage"])["accuracy"].agg(["mean", "std"])
        ticks = [f"Stage {stage}" for stage in STAGES]
        grouped_bars(axes, ticks, {metric.capitalize(): bars.loc[metric] for metric in protocol.metrics})
        share = float(np.mean(commonest_class_share(trials)))
        axes.axhline(share, color="black", linestyle="dashed", linewidth=0.9, label="Commonest class")
        axes.set_xlabel(f"Commonest class: {share:.1f}%", fontsize=9)
        axes.set_title(f"{scope.title(dataset)}, {backbone}", fontsize=11)
    caption = (
        f"All-way accuracy: mean and SD over {protocol.trials * (len(inputs.study.seeds) or 1)} trials. The dashed "
        "line is the accuracy of always answering the commonest class."
    )
    return finish(figure, f"{caption} {captions.all_way(inputs)}")
