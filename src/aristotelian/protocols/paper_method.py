"""Score the paper's method at each stage and metric, in all-way trials or in few-shot episodes."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from aristotelian.features.reader import FeatureSet
from aristotelian.method.paper.dictionary import ConceptDictionary
from aristotelian.progress import progress
from aristotelian.protocols.evaluate import evaluate
from aristotelian.protocols.sampling.plan import Plan
from aristotelian.protocols.scores import save_scores
from aristotelian.protocols.stage_encoders import encoded_stages


def write_paper_scores(
    output: Path,
    plan: Path,
    features: Sequence[Path],
    encoders: Path | None = None,
    *,
    pooling: str,
    metrics: Sequence[str],
    shots: Sequence[int] = (),
    **classifier: Any,
) -> None:
    """Score the three stages in `encoders`. If there are no encoders, score Stage 1 at every layer instead.

    `classifier` holds the arguments of `ConceptDictionary` other than the metric.
    """
    drawn = Plan.load(plan)
    embedded = FeatureSet(features, drawn)
    settings = encoded_stages(encoders, embedded, pooling) if encoders else _raw_layers(embedded, pooling)
    dictionaries = [ConceptDictionary(metric=metric, **classifier) for metric in metrics]
    trials = {} if drawn.episodic else {"identical_trials": drawn.identical_trials}
    rows = [
        setting | {"metric": dictionary.metric} | row | trials
        for setting, encoded in progress(settings, "Scoring", unit=" settings")
        for dictionary, row in evaluate(dictionaries, encoded.__getitem__, drawn, shots)
    ]
    save_scores(output, rows, drawn, embedded)


def _raw_layers(features: FeatureSet, pooling: str) -> Iterator[tuple[dict[str, Any], np.ndarray]]:
    for depth, layer in enumerate(features.layers, start=1):
        yield {"stage": 1, "layer": layer, "depth": depth}, features.read(layer, pooling)
