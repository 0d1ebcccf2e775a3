"""Change one thing that the paper leaves open at a time, from its best stage and metric at the chosen layer."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from torch import Tensor

from aristotelian.comparison.contest import Contender, Task, write_contest
from aristotelian.method.dictionary import ConceptDictionary
from aristotelian.method.distances import METRICS
from aristotelian.method.tensors import as_tensor
from aristotelian.method.words import RepairedWords
from aristotelian.protocols.encoders import encoder_for
from aristotelian.protocols.selection import Choice, load_selection

_NEIGHBOURS = (1, 5, 15, 45)
_VIEWS = (1, 4, 8)


class UncentredDictionary(ConceptDictionary):
    """LDA as Equation 6 writes it. Only the cosine distance can tell."""

    def _concepts(self, encodings: Tensor) -> Tensor:
        assert self.axes_ is not None
        return encodings[None] @ as_tensor(self.axes_).mT


def write_ablations(
    output: Path, plan: Path, features: Sequence[Path], selection: Path, *, shots: Sequence[int], **settings: Any
) -> None:
    task, choices = Task.load(plan, features), {choice.stage: choice for choice in load_selection(selection)}
    write_contest(output, task, contenders(task, choices, **settings), shots)


def contenders(
    task: Task, choices: Mapping[int, Choice], *, pooling: str, seed: int, **classifier: Any
) -> Iterator[Contender]:
    """`classifier` holds the protocol's arguments of `ConceptDictionary`, less the metric."""
    choice, metric = (choices[1], "mahalanobis") if task.episodic else (choices[2], "euclidean")

    def voter(**changes: Any) -> ConceptDictionary:
        return ConceptDictionary(metric=metric, **classifier).set_params(**changes)

    start = Contender("start", [(choice.layer, pooling)], voter(), encoder_for(choice, seed), task.views)

    def changed(name: str, reference: str = start.name, **fields: Any) -> Contender:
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
            yield changed(f"k: {k}", classifier=voter(n_neighbors=k))

    if metric != "mahalanobis":
        yield changed("metric: mahalanobis", classifier=voter(metric="mahalanobis"))
    covariance = "pooled" if classifier["covariance"] == "class" else "class"
    yield changed(
        f"covariance: {covariance}",
        start.name if metric == "mahalanobis" else "metric: mahalanobis",
        classifier=voter(metric="mahalanobis", covariance=covariance),
    )

    yield changed(f"LDA: {'off' if classifier['lda'] else 'on'}", classifier=voter(lda=not classifier["lda"]))
    centred = voter(metric="cosine", lda=True)
    yield changed("LDA, cosine: centred", classifier=centred)
    yield changed(
        "LDA, cosine: uncentred", "LDA, cosine: centred", classifier=UncentredDictionary(**centred.get_params())
    )

    if task.layers[-1] == "norm":
        yield changed("layer: last block", columns=[(task.layers[-2], pooling)])
        yield changed("layer: final norm", "layer: last block", columns=[("norm", pooling)])

    # All at Stage 2's layer and A, so that only the words differ.
    components, columns = choices[2], [(choices[2].layer, pooling)]
    words = encoder_for(components._replace(stage=3, n_words=choices[3].n_words), seed)
    stages = {"Stage 3": words, "Stage 3 repaired": RepairedWords(words)}
    for name in METRICS:
        plain = changed(f"{name}: Stage 2", columns=columns, classifier=voter(metric=name))
        yield plain._replace(encoder=encoder_for(components, seed))
        for stage, encoder in stages.items():
            yield plain._replace(name=f"{name}: {stage}", reference=plain.name, encoder=encoder)
