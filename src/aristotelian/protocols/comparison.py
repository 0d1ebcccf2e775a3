"""Score any method on a protocol's own trials or episodes."""

import json
from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
from sklearn import clone

from aristotelian.features.reader import FeatureSet
from aristotelian.method.spec import MethodSpec
from aristotelian.progress import progress
from aristotelian.protocols.evaluate import Row, evaluate
from aristotelian.protocols.method_inputs import MethodInputs
from aristotelian.protocols.sampling.plan import Plan
from aristotelian.protocols.scores import load_scores, save_scores
from aristotelian.study.methods.answers import check_takes
from aristotelian.study.methods.loading import MethodModule
from aristotelian.study.methods.sources import MethodSource


def write_method(
    output: Path,
    plan: Path,
    features: Sequence[Path],
    files: Sequence[Path] = (),
    validation: Path | None = None,
    *,
    source: MethodSource,
    shots: Sequence[int],
    params: Mapping[str, Any],
    candidates: Sequence[Mapping[str, Any]],
    backbones: Sequence[str],
    from_hub: Sequence[str],
    given: Sequence[str],
) -> None:
    """Score each `MethodSpec` that one entry of `comparison.methods` yields, with each of `candidates` beside `params`.

    `validation` has such scores on validation data. If it is given, only the best candidate there is scored.
    `features` has the parts of each of `backbones` in turn, and `files` have what the entry is `given`.
    """
    drawn, rows = Plan.load(plan), list[Row]()
    sets = [FeatureSet(list(parts), drawn) for _, parts in groupby(features, lambda part: part.parent)]
    inputs = MethodInputs(drawn, dict(zip(backbones, sets, strict=True)), given, files, from_hub)
    task, best = inputs.task(), best_candidates(validation) if validation else None
    with MethodModule(source) as module:
        for candidate in progress(candidates, "Scoring", unit=" settings"):
            choice = json.dumps(candidate)
            for spec in module.specs(replace(task, params=deepcopy({**params, **candidate}))):
                # All-way trials count as having 0 shots.
                wanted = [count for count in shots or [0] if best is None or best.get((spec.name, count)) == choice]
                with module.reporting_errors(spec):
                    check_takes(spec, given, backbones[1:])
                    scored = score_method(spec, inputs, wanted) if wanted else ()
                    rows += [row | {"choice": choice} if candidate else row for row in scored]
    save_scores(output, rows, drawn, sets[0], dict(zip(backbones[1:], sets[1:], strict=True)))


def best_candidates(validation: Path) -> dict[tuple[str, int], str]:
    """Give the most accurate `choice` of each method at each number of shots. A tie goes to the one listed first."""
    scores = load_scores(validation)
    scores = scores.assign(shots=scores.get("shots", 0))
    means = scores.groupby(["method", "shots", "choice"], sort=False)["accuracy"].mean().round(9)
    return {(method, count): choice for method, count, choice in means.groupby(["method", "shots"]).idxmax()}


def score_method(spec: MethodSpec, inputs: MethodInputs, shots: Sequence[int]) -> Iterator[Row]:
    """Fit the method's encoder on the unlabelled images, and evaluate its classifier."""
    encoder = clone(spec.encoder, safe=False)
    if encoder is not None:
        encoder.fit(inputs.gather(spec.columns, inputs.plan.unlabelled))

    def transform(raw: np.ndarray) -> np.ndarray:
        return raw.astype(np.float64) if encoder is None else encoder.transform(raw)

    def encode(rows: np.ndarray) -> np.ndarray:
        return transform(inputs.gather(spec.columns, rows))

    keywords = inputs.keywords(spec.columns, transform)
    for _, row in evaluate([spec.classifier], encode, inputs.plan, shots, spec.views, keywords):
        yield {"method": spec.name, "reference": spec.reference} | row
