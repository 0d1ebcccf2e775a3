"""Figure 3: the sweep's accuracy layer by layer, for each stage, backbone and group of datasets."""

import pandas as pd
from matplotlib.axes import Axes

from aristotelian.config import scope
from aristotelian.report import captions
from aristotelian.report.canvas import COLOURS, MARKERS, finish, panels
from aristotelian.report.material import STAGES, Material

_GROUPS = {"episodic": "few-shot", "all_way": "all-way"}
_MOST_TICKS = 26


def trends(sweep: pd.DataFrame) -> pd.DataFrame:
    """A dataset's sizes are averaged first; the mean and SD are then taken over a group's datasets."""
    point = ["backbone", "group", "stage", "depth", "layer"]
    sweep = sweep.assign(group=sweep["dataset"].map(scope.role_of))
    by_dataset = sweep.groupby([*point, "dataset"])["accuracy"].mean()
    return by_dataset.groupby(point).agg(["mean", "std", "size"]).reset_index()


def render(material: Material) -> dict[str, bytes]:
    study, scores, points = material.study, material.scores, trends(material.scores)
    backbones = [name for name in scope.backbones(study) if name in set(points["backbone"])]
    groups = [group for group in _GROUPS if group in set(points["group"])]
    figure, grid = panels(len(backbones), len(groups))
    for backbone, row in zip(backbones, grid, strict=True):
        for group, axes in zip(groups, row, strict=True):
            panel = points[(points["backbone"] == backbone) & (points["group"] == group)]
            if panel.empty:
                axes.remove()
                continue
            _draw(axes, panel)
            count = int(panel["size"].max())
            axes.set_title(f"{backbone}, {count} {_GROUPS[group]} dataset{'s' * (count > 1)}", fontsize=11)
    spread = "; bars are the SD over datasets" if points["size"].max() > 1 else ""
    return finish(
        figure,
        f"Sweep accuracy on {study.selection} data, averaged over the sizes of Stages 2 and 3{spread}. "
        f"{captions.dataset_list(material, scores['dataset'].unique())}: at most "
        f"{study.sweep.labelled_per_class} labelled images a class, {captions.count(scores['n_unlabelled'])} "
        f"unlabelled, {captions.count(scores['n_evaluated'])} scored. {captions.conditions(material)}",
    )


def _draw(axes: Axes, panel: pd.DataFrame) -> None:
    for stage, line in panel.groupby("stage"):
        axes.errorbar(
            line["depth"] + 0.12 * (stage - 2),  # Side by side, so that the bars do not hide each other.
            line["mean"],
            line["std"].fillna(0),
            label=STAGES[stage],
            color=COLOURS[stage - 1],
            marker=MARKERS[stage - 1],
            markersize=4,
            elinewidth=0.7,
        )
    layers = panel.drop_duplicates("depth")
    ticks = layers.iloc[:: -(1 + (len(layers) - 1) // _MOST_TICKS)]
    axes.set_xticks(ticks["depth"], ticks["layer"].str.replace(r"^(block|conv)", "", regex=True), fontsize=8)
    axes.set(xlabel="Layer", ylabel="Accuracy (%)")
