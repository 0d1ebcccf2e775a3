"""Score any method on a protocol's own trials or episodes."""

import json
from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from sklearn import clone

from aristotelian.features.reader import FeatureSet
from aristotelian.method.spec import MethodSpec, Task
from aristotelian.progress import progress
from aristotelian.protocols.evaluate import Row, evaluate
from aristotelian.protocols.sampling.plan import Plan
from aristotelian.protocols.scores import load_scores, save_scores
from aristotelian.study.methods.loading import MethodModule
from aristotelian.study.methods.sources import MethodSource


def write_method(
    output: Path,
    plan: Path,
    features: Sequence[Path],
    validation: Path | None = None,
    *,
    source: MethodSource,
    shots: Sequence[int],
    params: Mapping[str, Any],
    candidates: Sequence[Mapping[str, Any]],
) -> None:
    """Score each `MethodSpec` that one entry of `comparison.methods` yields, with each of `candidates` beside `params`.

    `validation` has such scores on validation data. If it is given, only the best candidate there is scored.
    """
    drawn, rows = Plan.load(plan), list[Row]()
    embedded = FeatureSet(features, drawn)
    task, best = task_of(drawn, embedded), best_candidates(validation) if validation else None
    with MethodModule(source) as module:
        for candidate in progress(candidates, "Scoring", unit=" settings"):
            choice = json.dumps(candidate)
            for spec in module.specs(replace(task, params=deepcopy({**params, **candidate}))):
                # All-way trials count as having 0 shots.
                wanted = [count for count in shots or [0] if best is None or best.get((spec.name, count)) == choice]
                with module.reporting_errors(spec):
                    scored = score_method(spec, drawn, embedded, wanted) if wanted else ()
                    rows += [row | {"choice": choice} if candidate else row for row in scored]
    save_scores(output, rows, drawn, embedded)


def best_candidates(validation: Path) -> dict[tuple[str, int], str]:
    """Give the most accurate `choice` of each method at each number of shots. A tie goes to the one listed first."""
    scores = load_scores(validation)
    scores = scores.assign(shots=scores.get("shots", 0))
    means = scores.groupby(["method", "shots", "choice"], sort=False)["accuracy"].mean().round(9)
    return {(method, count): choice for method, count, choice in means.groupby(["method", "shots"]).idxmax()}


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
