"""Figure 5: the layer that the sweep would choose for each dataset and stage."""

import numpy as np

from aristotelian.plots import finish, panels, short_layer
from aristotelian.protocols.selection import best_choices
from aristotelian.report import captions
from aristotelian.report.figures.canvas import ordered_backbones
from aristotelian.report.inputs import STAGES, ReportInputs
from aristotelian.study.config import scope


def render(inputs: ReportInputs) -> dict[str, bytes]:
    scores = inputs.scores
    backbones = ordered_backbones(scores)
    figure, (row,) = panels(1, len(backbones), (4.4, 1.4 + 0.3 * scores["dataset"].nunique()))
    for backbone, axes in zip(backbones, row, strict=True):
        own = scores[scores["backbone"] == backbone]
        layers = list(own.sort_values("depth")["layer"].unique())
        sweeps = dict(iter(own.groupby("dataset", sort=False)))
        depths = np.array([[layers.index(choice.layer) for choice in best_choices(rows)] for rows in sweeps.values()])
        shades = 100 * (depths + 1) / len(layers)
        image = axes.imshow(shades, cmap="cividis", vmin=0, vmax=100, aspect="auto")
        for (y, x), depth in np.ndenumerate(depths):
            colour = "white" if shades[y, x] < 55 else "black"
            axes.text(x, y, short_layer(layers[depth]), ha="center", va="center", color=colour)
        axes.set_xticks(range(len(STAGES)), [f"Stage {stage}" for stage in STAGES])
        axes.set_yticks(range(len(sweeps)), [scope.title(name) for name in sweeps])
        axes.set_title(backbone, fontsize=11)
        axes.grid(False)
    figure.colorbar(image, ax=row, label="Depth (%)")
    caption = "The layer with the best accuracy; a tie goes to the shallower one."
    return finish(figure, f"{caption} {captions.sweep(inputs)}")
