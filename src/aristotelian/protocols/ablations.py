"""Ablations: start from the paper's best stage and metric at the chosen layer, and change one setting at a time."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from aristotelian.features.reader import FeatureSet
from aristotelian.method.paper.dictionary import ConceptDictionary, UncentredDictionary
from aristotelian.method.paper.distances import DISTANCES
from aristotelian.method.paper.words import RepairedWords
from aristotelian.method.spec import MethodSpec, Task
from aristotelian.progress import progress
from aristotelian.protocols.comparison import score_method
from aristotelian.protocols.method_inputs import MethodInputs
from aristotelian.protocols.sampling.plan import Plan
from aristotelian.protocols.scores import save_scores
from aristotelian.protocols.selection import Choice, load_selection
from aristotelian.protocols.stage_encoders import encoder_for

_NEIGHBOURS = (1, 5, 15, 45)
_VIEWS = (1, 4, 8)


def write_ablations(
    output: Path, plan: Path, features: Sequence[Path], selection: Path, *, shots: Sequence[int], **settings: Any
) -> None:
    drawn, choices = Plan.load(plan), {choice.stage: choice for choice in load_selection(selection)}
    inputs = MethodInputs(drawn, {"": FeatureSet(features, drawn)})
    specs = progress(list(_ablations(inputs.task(), choices, **settings)), "Scoring", unit=" ablations")
    save_scores(output, [row for spec in specs for row in score_method(spec, inputs, shots)], drawn, inputs.first)


def _ablations(
    task: Task, choices: Mapping[int, Choice], *, pooling: str, seed: int, **classifier: Any
) -> Iterator[MethodSpec]:
    """Yield the starting method, and then its variants. Each names the method that it is compared with.

    `classifier` holds the protocol's arguments of `ConceptDictionary` other than the metric.
    """
    choice, metric = (choices[1], "mahalanobis") if task.episodic else (choices[2], "euclidean")

    def dictionary(**changes: Any) -> ConceptDictionary:
        return ConceptDictionary(metric=metric, **classifier).set_params(**changes)

    start = MethodSpec("start", [(choice.layer, pooling)], dictionary(), encoder_for(choice, seed), task.views)

    def changed(name: str, reference: str = start.name, **fields: Any) -> MethodSpec:
        return start._replace(name=name, reference=reference, **fields)

    yield start
    for other in task.poolings:
        if other != pooling:
            yield changed(f"pooling: {other}", columns=[(choice.layer, other)])
    for views in _VIEWS:
        if views < task.views:
            yield changed(f"views: {views}", views=views)
    for k in _NEIGHBOURS:
        if k != classifier["n_neighbors"]:
            yield changed(f"k: {k}", classifier=dictionary(n_neighbors=k))

    if metric != "mahalanobis":
        yield changed("metric: mahalanobis", classifier=dictionary(metric="mahalanobis"))
    covariance = "pooled" if classifier["covariance"] == "class" else "class"
    yield changed(
        f"covariance: {covariance}",
        start.name if metric == "mahalanobis" else "metric: mahalanobis",
        classifier=dictionary(metric="mahalanobis", covariance=covariance),
    )

    yield changed(f"LDA: {'off' if classifier['lda'] else 'on'}", classifier=dictionary(lda=not classifier["lda"]))
    centred = dictionary(metric="cosine", lda=True)
    yield changed("LDA, cosine: centred", classifier=centred)
    yield changed(
        "LDA, cosine: uncentred", "LDA, cosine: centred", classifier=UncentredDictionary(**centred.get_params())
    )

    if task.layers[-1] == "norm":
        yield changed("layer: last block", columns=[(task.layers[-2], pooling)])
        yield changed("layer: final norm", "layer: last block", columns=[("norm", pooling)])

    # These all use Stage 2's layer and number of components, so that only the k-means step differs.
    components, columns = choices[2], [(choices[2].layer, pooling)]
    words = encoder_for(components._replace(stage=3, n_words=choices[3].n_words), seed)
    stages = {"Stage 3": words, "Stage 3 repaired": RepairedWords(words.n_components, words.n_words, seed)}
    for name in DISTANCES:
        plain = changed(f"{name}: Stage 2", columns=columns, classifier=dictionary(metric=name))
        yield plain._replace(encoder=encoder_for(components, seed))
        for stage, encoder in stages.items():
            yield plain._replace(name=f"{name}: {stage}", reference=plain.name, encoder=encoder)
