"""`against_paper_plot`: each episodic cell's difference from the published one."""

import numpy as np

from aristotelian.plots import COLOURS, finish, panels
from aristotelian.report import captions
from aristotelian.report.claims.evidence import INCONCLUSIVE, NOT_TESTABLE
from aristotelian.report.inputs import ReportInputs
from aristotelian.report.published_cells import BAND, DIFFERS, INTERVAL, REPRODUCES, RULE, compared_cells
from aristotelian.study.config import scope

_STYLES = {
    REPRODUCES: {"color": COLOURS[0], "fmt": "o"},
    INCONCLUSIVE: {"color": "0.45", "fmt": "s", "markerfacecolor": "white"},
    DIFFERS: {"color": COLOURS[5], "fmt": "D"},
    NOT_TESTABLE: {"color": "0.45", "fmt": "x"},
}


def render(inputs: ReportInputs) -> dict[str, bytes]:
    cells = compared_cells(inputs).sort_values("shots", kind="stable")
    blocks = cells.groupby(["dataset", "backbone"], sort=False)
    figure, (row,) = panels(1, len(blocks), (4.3, 1.3 + 0.22 * blocks.size().max()))
    limits = (min(cells["difference_low"].min(), -BAND) - 2, max(cells["difference_high"].max(), BAND) + 2)
    for axes, ((dataset, backbone), block) in zip(row, blocks, strict=True):
        places = np.arange(len(block))
        axes.axvspan(-BAND, BAND, color=COLOURS[0], alpha=0.1, linewidth=0)
        axes.axvline(0, color="0.3", linewidth=0.8)
        for verdict, style in _STYLES.items():
            if (own := block["verdict"] == verdict).any():
                margins = (block["difference_high"] - block["difference"])[own]
                label = verdict.capitalize()
                axes.errorbar(block["difference"][own], places[own], xerr=margins, markersize=4.5, label=label, **style)
        labels = [f"{cell.shots}-shot, {cell.metric.capitalize()}, Stage {cell.stage}" for cell in block.itertuples()]
        axes.set_yticks(places, labels, fontsize=9)
        axes.tick_params(labelleft=axes is row[0])
        axes.set(xlabel="Ours minus published (points)", xlim=limits, ylim=(len(block) - 0.5, -0.5))
        axes.set_title(f"{scope.title(dataset)}, {backbone}", fontsize=11)
    pool = f"Our episodes were drawn from {captions.pool(inputs.study.episodic.images_per_class)} a class."
    return finish(figure, f"{RULE} {INTERVAL} {pool} {captions.selection(inputs)} {captions.conditions(inputs)}")
