"""Figure 4: all-way accuracy for each stage and metric."""

import numpy as np
import pandas as pd

from aristotelian.report import captions
from aristotelian.report.canvas import COLOURS, HATCHES, finish, panels
from aristotelian.report.material import STAGES, Material


def bars(all_way: pd.DataFrame) -> pd.DataFrame:
    """A dataset's trials are averaged first; the unweighted mean and SD are then taken over datasets."""
    bar = ["backbone", "metric", "stage"]
    return all_way.groupby([*bar, "dataset"])["accuracy"].mean().groupby(bar).agg(["mean", "std"])


def render(material: Material) -> dict[str, bytes]:
    protocol, scores, heights = material.study.all_way, material.scores, bars(material.scores)
    figure, grid = panels(len(protocol.backbones), 1)
    width = 0.8 / len(protocol.metrics)
    for backbone, axes in zip(protocol.backbones, grid.flat, strict=True):
        for position, metric in enumerate(protocol.metrics):
            stages = heights.loc[backbone, metric]
            drawn = axes.bar(
                stages.index + width * (position + 0.5) - 0.4,
                stages["mean"],
                width,
                yerr=stages["std"].fillna(0),
                label=metric.capitalize(),
                color=COLOURS[position],
                hatch=HATCHES[position],
                edgecolor="white",
                error_kw={"elinewidth": 0.8},
            )
            axes.bar_label(drawn, [f"{mean:.1f}" for mean in stages["mean"]], padding=2, fontsize=9)
        axes.set_xticks(list(STAGES), STAGES.values())
        top = max(100, (heights["mean"] + heights["std"].fillna(0)).max()) + 8
        axes.set(title=backbone, ylabel="Accuracy (%)", ylim=(0, top), yticks=np.arange(0, 101, 20))
    datasets = scores["dataset"].unique()
    spread = " and datasets; bars are the SD over datasets" if len(datasets) > 1 else ""
    same = scores.loc[scores["identical_trials"], "dataset"].unique()
    repeats = f" Every trial of {captions.dataset_list(material, same)} drew the same images." if len(same) else ""
    return finish(
        figure,
        f"All-way accuracy on {protocol.split} images, averaged over {protocol.trials} trials{spread}. "
        f"{captions.dataset_list(material, datasets)}: at most {protocol.labelled_per_class} labelled images a "
        f"class, {captions.count(scores['n_evaluated'])} scored.{repeats} {captions.selection(material)} "
        f"{captions.conditions(material)}",
    )
