"""Score the paper's method in episodes at each layer that the sweep cannot tell from its best."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from aristotelian.features.reader import FeatureSet
from aristotelian.method.paper.dictionary import ConceptDictionary
from aristotelian.progress import progress
from aristotelian.protocols.evaluate import evaluate
from aristotelian.protocols.intervals import Z95, paired_variance
from aristotelian.protocols.sampling.plan import Plan
from aristotelian.protocols.scores import load_scores, save_scores, unpack_groups, unpack_hits
from aristotelian.protocols.selection import Choice, best_choices
from aristotelian.protocols.stage_encoders import encoder_for


def write_tied_layers(
    output: Path,
    plan: Path,
    features: Sequence[Path],
    sweep: Path,
    *,
    pooling: str,
    seed: int,
    metrics: Sequence[str],
    shots: Sequence[int],
    **classifier: Any,
) -> None:
    """Fit an encoder for each of the sweep's tied choices, and score it in the plan's episodes.

    `classifier` holds the arguments of `ConceptDictionary` other than the metric.
    """
    drawn = Plan.load(plan)
    embedded = FeatureSet(features, drawn)
    dictionaries = [ConceptDictionary(metric=metric, **classifier) for metric in metrics]
    rows = []
    for choice in progress(tied_choices(load_scores(sweep)), "Scoring", unit=" settings"):
        raw = embedded.read(choice.layer, pooling)
        encoder = encoder_for(choice, seed).fit(raw[drawn.unlabelled])
        setting = choice._asdict() | {
            "depth": embedded.layers.index(choice.layer) + 1,
            "n_components_used": encoder.n_components_,
            "n_words_used": encoder.n_words_,
        }
        scored = evaluate(dictionaries, encoder.transform(raw).__getitem__, drawn, shots)
        rows += [setting | {"metric": dictionary.metric} | row for dictionary, row in scored]
    save_scores(output, rows, drawn, embedded)


def tied_choices(sweep: pd.DataFrame) -> list[Choice]:
    """List each stage's layers that tie with its best, by depth, each at its own best sizes. The best is among them.

    A layer ties if the 95% interval of its paired difference from the best, over the scored images, includes zero.
    """
    settings = [Choice(**row) for row in sweep[list(Choice._fields)].to_dict("records")]
    hits = dict(zip(settings, unpack_hits(sweep), strict=True))
    candidates = [choice for _, layer in sweep.groupby("depth") for choice in best_choices(layer)]
    return [
        choice
        for best in best_choices(sweep)
        for choice in candidates
        if choice.stage == best.stage and _may_be_zero(hits[best] - hits[choice], unpack_groups(sweep))
    ]


def _may_be_zero(differences: np.ndarray, groups: np.ndarray | None) -> bool:
    return bool(differences.mean() <= Z95 * np.sqrt(paired_variance(differences, groups)))
