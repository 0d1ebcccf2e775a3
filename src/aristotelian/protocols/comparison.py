"""Score any method on a protocol's own trials or episodes."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from sklearn import clone

from aristotelian.features.reader import FeatureSet
from aristotelian.method.spec import MethodSpec, Task
from aristotelian.progress import progress
from aristotelian.protocols.evaluate import Row, evaluate
from aristotelian.protocols.sampling.plan import Plan
from aristotelian.protocols.scores import save_scores
from aristotelian.study.methods.loading import MethodModule
from aristotelian.study.methods.sources import MethodSource


def write_method(
    output: Path,
    plan: Path,
    features: Sequence[Path],
    *,
    source: MethodSource,
    shots: Sequence[int],
) -> None:
    """Score each `MethodSpec` that one entry of `comparison.methods` yields."""
    drawn, rows = Plan.load(plan), list[Row]()
    embedded = FeatureSet(features, drawn)
    with MethodModule(source) as module:
        for spec in progress(module.specs(task_of(drawn, embedded)), "Scoring", unit=" methods"):
            with module.reporting_errors(spec):
                rows += score_method(spec, drawn, embedded, shots)
    save_scores(output, rows, drawn, embedded)


def task_of(plan: Plan, features: FeatureSet) -> Task:
    first = features.columns([(layer, "mean") for layer in features.layers], np.zeros(1, int))
    widths = {layer: array.shape[1] for layer, array in zip(features.layers, first.values(), strict=True)}
    views = plan.labelled.shape[-1] if plan.episodic else 1
    return Task(list(features.layers), list(features.poolings), widths, views, plan.episodic)


def score_method(spec: MethodSpec, plan: Plan, features: FeatureSet, shots: Sequence[int]) -> Iterator[Row]:
    """Fit the method's encoder on the unlabelled images, and evaluate its classifier."""
    encoder = clone(spec.encoder, safe=False)
    if encoder is not None:
        encoder.fit(features.gather(spec.columns, plan.unlabelled))

    def encode(rows: np.ndarray) -> np.ndarray:
        raw = features.gather(spec.columns, rows)
        return raw.astype(np.float64) if encoder is None else encoder.transform(raw)

    for _, row in evaluate([spec.classifier], encode, plan, shots, spec.views):
        yield {"method": spec.name, "reference": spec.reference} | row
