"""Figure 4: all-way accuracy for each stage and metric."""

from aristotelian.plots import finish, panels
from aristotelian.report import captions, paper
from aristotelian.report.aggregates import over_datasets
from aristotelian.report.figures.canvas import grouped_bars
from aristotelian.report.inputs import STAGES, ReportInputs

_PUBLISHED = {
    f"Published best: {paper.MEDICAL_MEAN}": (paper.MEDICAL_MEAN, "black", "dashed"),
    f"Published A-ROM: {paper.EARLIER_MEDICAL_MEAN}": (paper.EARLIER_MEDICAL_MEAN, "#D55E00", "solid"),
}


def render(inputs: ReportInputs) -> dict[str, bytes]:
    protocol = inputs.study.all_way
    bars = over_datasets(inputs.scores, ["backbone", "metric", "stage"], "mean").set_index(["backbone", "metric"])
    bars = bars.sort_index(kind="stable")
    trials = protocol.trials * (len(inputs.study.seeds) or 1)
    caption = f"Each dataset's all-way accuracy, averaged over {trials} trials: mean and SD over datasets."
    # The published figures are means over all eleven, and say nothing about fewer.
    published = _PUBLISHED if set(protocol.datasets) == set(paper.MEDICAL) else {}
    if published:
        caption += " The lines are the paper's figures for DINOv2-L and for A-ROM (Karnes and Yilmaz, 2026)."
    figure, grid = panels(len(protocol.backbones), 1, (7, 3.8))
    for backbone, axes in zip(protocol.backbones, grid.flat, strict=True):
        series = {metric.capitalize(): bars.loc[backbone, metric].sort_values("stage") for metric in protocol.metrics}
        grouped_bars(axes, list(STAGES.values()), series)
        for label, (height, colour, style) in published.items():
            axes.axhline(height, color=colour, linestyle=style, linewidth=0.9, label=label)
        axes.set_title(backbone, fontsize=11)
    return finish(figure, f"{caption} {captions.all_way(inputs)}")
