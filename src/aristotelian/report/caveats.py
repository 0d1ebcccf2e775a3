"""What a reader must know before taking a study's accuracies at face value."""

import pandas as pd

from aristotelian.backbones.catalog import BACKBONES, HUB, RANDOM
from aristotelian.report.captions import listed
from aristotelian.study.config import scope
from aristotelian.study.config.schema import Study

_FROM_IMAGENET = ("mini_imagenet", "tiered_imagenet")
# Each of these was pretrained on images that include ImageNet's.
_SAW_IMAGENET = {spec.checkpoint for spec in BACKBONES.values()}


def pretraining(study: Study) -> str:
    """Say which test classes the backbones saw in pretraining, and which backbones had none."""
    specs = {name: scope.backbone_spec(study, name) for name in scope.all_backbones(study)}
    untrained = [name for name, spec in specs.items() if spec.weights == RANDOM]
    sentences = [f"The weights of {listed(untrained)} are RANDOM, so those scores mean nothing."] if untrained else []
    known = [name for name, spec in specs.items() if spec.weights == HUB and spec.checkpoint in _SAW_IMAGENET]
    seen = [scope.title(name) for name in scope.datasets(study) if name in _FROM_IMAGENET]
    if known and seen:
        who = "The backbones" if len(known) == len(specs) > 1 else listed(known)
        others = ", and may have seen those of the other datasets" if len(seen) < len(scope.datasets(study)) else ""
        sentences.append(f"{who} saw the test classes of {listed(seen)} in pretraining{others}.")
    elif len(untrained) < len(specs):
        sentences.append("A pretrained backbone may have seen the test classes in its pretraining.")
    return " ".join(sentences)


def against_commonest_class(trials: pd.DataFrame) -> pd.DataFrame:
    """Give each dataset and backbone's `commonest_class` share, and its `lowest` and `highest` accuracy.

    `trials` is `all_way.csv`. The accuracies are means over trials, one for each stage and metric.
    """
    pair = ["dataset", "backbone"]
    means = trials.groupby([*pair, "stage", "metric"], sort=False)[["accuracy", "commonest_class"]].mean().round(2)
    pairs = means.groupby(pair, sort=False)
    rows = pairs["accuracy"].agg(lowest="min", highest="max").join(pairs["commonest_class"].first()).reset_index()
    return rows.assign(dataset=rows["dataset"].map(scope.title))


def commonest_class(rows: pd.DataFrame) -> str:
    """Name the datasets on which always answering the commonest class does as well as the paper's method."""
    datasets = rows.groupby("dataset", sort=False).agg({"lowest": "min", "highest": "max", "commonest_class": "first"})
    never = datasets["highest"] <= datasets["commonest_class"]
    sometimes = ~never & (datasets["lowest"] <= datasets["commonest_class"])
    parts = [
        f"at every stage and metric on {row.Index} ({row.commonest_class:.1f}%, against at most {row.highest:.1f}%)"
        for row in datasets[never].itertuples()
    ]
    if sometimes.any():
        parts.append(f"at some stages or metrics on {listed(list(datasets.index[sometimes]))}")
    if not parts:
        return "Every all-way accuracy of the paper's method is above that of always answering the commonest class."
    return f"Always answering the commonest class beats or equals the paper's method {listed(parts)}."
