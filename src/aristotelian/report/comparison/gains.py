"""`gains`: each method's mean gain over the baseline."""

import numpy as np

from aristotelian.plots import COLOURS, finish
from aristotelian.report.comparison.layout import blocks, conditions
from aristotelian.report.comparison.methods import describe_reference, entries, labels
from aristotelian.report.comparison.paired import summarise
from aristotelian.report.figures.canvas import wrapped_panels
from aristotelian.report.inputs import ReportInputs
from aristotelian.study.config.method_entries import PAPER


def render(inputs: ReportInputs) -> dict[str, bytes]:
    found = list(blocks(summarise(entries(inputs))[1]))
    height = 1.2 + 0.27 * max(len(block) for _, block in found)
    figure, grid = wrapped_panels(len(found), (4.4, height))
    for (title, block), axes in zip(found, grid, strict=True):
        baseline, others = block[block["gain"].isna()].iloc[0], block.dropna(subset="gain")
        places = np.arange(len(others))
        colours = [COLOURS[5 if name == "ours" else 0] for name in others["method"]]
        axes.axvline(0, color="0.3", linewidth=0.8)
        axes.hlines(places, others["gain_low"], others["gain_high"], colours)
        axes.scatter(others["gain"], places, 18, colours, zorder=3)
        axes.set_yticks(places, labels(others), parse_math=False)
        whose = "the paper's " if baseline["method"] == PAPER else ""
        axes.set(xlabel=f"Gain over {whose}{baseline['accuracy']:.1f}% (points)", ylim=(len(others) - 0.5, -0.5))
        axes.set_title(title, fontsize=11)
    named = "" if (name := inputs.study.comparison.baseline) == PAPER else f"The baseline is {name}. "
    caption = (
        f"The mean over datasets, with its paired 95% interval. {named}{describe_reference(inputs)} "
        f"{conditions(inputs, 'methods')}"
    )
    return finish(figure, caption)
