"""`layer_shapes`: how accuracy changes with depth, and how much compute an early exit would save."""

from typing import Any

import numpy as np
import pandas as pd

from aristotelian.backbones.cost import shares_by_depth
from aristotelian.protocols.intervals import percentile_interval
from aristotelian.protocols.scores import unpack_groups, unpack_hits
from aristotelian.report import captions
from aristotelian.report.inputs import ReportInputs, as_csv
from aristotelian.report.tables.markup import as_markup
from aristotelian.study.config import scope

SHAPES = ("mound", "plateau", "rising")

_RESAMPLES = 2000
# In percentage points: the change that counts as a rise or fall, and the loss that an early exit may cost.
_CLEAR, _NEAR = 2, 1
_NOTE = (
    "A layer's accuracy is its mean over the sweep's stages and sizes. The profile is a mound if its last third lies "
    f"over {_CLEAR} points below the better of the other two thirds, rising if it lies over {_CLEAR} above, and else a "
    "plateau. Support is the share of resamplings of the scored images that give the same shape. The shallowest layer "
    f"is the first within {_NEAR} point of the best, and the saving is the share of the forward pass that comes after "
    "it; its range covers 95% of those resamplings."
)


def render(inputs: ReportInputs) -> dict[str, bytes]:
    study, rows = inputs.study, []
    for (dataset, backbone), sweep in inputs.scores.groupby(["dataset", "backbone"], sort=False):
        layers = dict(iter(sweep.sort_values("depth", kind="stable").groupby("layer", sort=False)))
        hits = np.stack([unpack_hits(settings).mean(axis=0) for settings in layers.values()])
        savings = 100 * (1 - shares_by_depth(scope.backbone_spec(study, backbone), len(layers)))
        place = {"study": study.name, "dataset": dataset, "backbone": backbone, "selection": study.selection}
        rows.append(place | measure(hits, list(layers), savings, unpack_groups(sweep)))
    frame = pd.DataFrame(rows)
    header = ["Dataset", "Backbone", "Shape", "Support (%)", "Best layer", "Shallowest", "Saving (%)"]
    body = [
        [
            *(scope.title(row.dataset), row.backbone, row.shape, f"{getattr(row, row.shape):.0f}"),
            f"{row.best_layer}, {row.accuracy:.1f}",
            f"{row.shallowest_layer}, {row.shallowest_accuracy:.1f}",
            f"{row.saving:.0f} ({row.saving_low:.0f} to {row.saving_high:.0f})",
        ]
        for row in frame.itertuples()
    ]
    note = f"{_NOTE} {captions.sweep(inputs)}"
    return {"csv": as_csv(frame)} | as_markup("Accuracy by depth, in percent.", header, body, note)


def measure(
    hits: np.ndarray, layers: list[str], savings: np.ndarray, groups: np.ndarray | None = None
) -> dict[str, Any]:
    """Classify the curve of accuracy by depth and find the earliest good layer, with a bootstrap over images.

    `hits` are percentages, (layers, images). `savings` is the percentage of compute saved by stopping at each layer.
    The images of one of the `groups` are resampled together.
    """
    count = hits.shape[1]
    groups = np.arange(count) if groups is None else groups
    units = groups.max() + 1
    drawn = np.random.RandomState(0).multinomial(units, np.full(units, 1 / units), _RESAMPLES)[:, groups]
    # Row 0 is the measured curve, and the others are bootstrap resamples.
    weights = np.vstack([np.ones(count), drawn])
    profiles = (weights @ hits.T / weights.sum(axis=1, keepdims=True)).round(9)
    thirds = np.ceil(3 * np.arange(1, len(layers) + 1) / len(layers))
    *earlier, last = (profiles[:, thirds == third].mean(axis=1) for third in np.unique(thirds))
    change = last - np.max(earlier or [last], axis=0)
    shapes = np.select([change < -_CLEAR, change > _CLEAR], ["mound", "rising"], "plateau")
    shallowest = (profiles >= profiles.max(axis=1, keepdims=True) - _NEAR).argmax(axis=1)
    low, high = percentile_interval(savings[shallowest[1:]], "nearest")
    return {
        "shape": str(shapes[0]),
        **{name: 100 * np.mean(shapes[1:] == name) for name in SHAPES},
        "best_layer": layers[profiles[0].argmax()],
        "accuracy": profiles[0].max(),
        "shallowest_layer": layers[shallowest[0]],
        "shallowest_accuracy": profiles[0, shallowest[0]],
        "saving": savings[shallowest[0]],
        "saving_low": low,
        "saving_high": high,
        "n_evaluated": count,
    }
