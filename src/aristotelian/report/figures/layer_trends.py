"""Figure 3: the sweep's accuracy layer by layer, for each stage, backbone and group of datasets."""

from aristotelian.report import captions
from aristotelian.report.aggregates import over_datasets
from aristotelian.report.figures.canvas import COLOURS, MARKERS, backbones_by_groups, finish, layer_ticks
from aristotelian.report.material import STAGES, Material


def render(material: Material) -> dict[str, bytes]:
    points = over_datasets(material.scores, ["backbone", "stage", "depth", "layer"], "mean")
    figure, filled = backbones_by_groups(points)
    for axes, panel in filled:
        for stage, line in panel.groupby("stage"):
            axes.errorbar(
                line["depth"] + 0.15 * (stage - 2),  # Side by side, so that the bars do not hide each other.
                line["mean"],
                line["std"].fillna(0),
                label=STAGES[stage],
                color=COLOURS[stage - 1],
                marker=MARKERS[stage - 1],
                markersize=4,
                elinewidth=0.6,
            )
        layer_ticks(axes, panel, most=14)
    caption = "Each dataset's accuracy, averaged over the sizes of Stages 2 and 3: mean and SD over datasets."
    return finish(figure, f"{caption} {captions.sweep(material)}")
