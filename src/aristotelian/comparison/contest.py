"""Score any scikit-learn classifier on a protocol's own trials or episodes."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from sklearn import clone, config_context

from aristotelian.features.reader import FeatureSet
from aristotelian.method.dictionary import ConceptDictionary
from aristotelian.progress import progress
from aristotelian.protocols.all_way import measure
from aristotelian.protocols.episodic import predict_episodes
from aristotelian.protocols.plan import Plan
from aristotelian.protocols.scores import episode_rows, prediction_columns, save_scores

# Scored images that are in memory at once.
_CHUNK = 1024


class Contender(NamedTuple):
    """`columns` are pairs of layer and pooling, which are laid side by side.

    `encoder` is fitted once, on the unlabelled images. `classifier` is fitted for each trial or episode, on the first
    `views` views of its labelled images. An ablation's gain is over `reference`, another contender.
    """

    name: str
    columns: Sequence[tuple[str, str]]
    classifier: Any
    encoder: Any = None
    views: int = 1
    reference: str = ""


@dataclass
class Task:
    """A dataset, backbone and protocol. Its public part is all that a method may know beforehand."""

    _plan: Plan
    _features: FeatureSet

    @classmethod
    def load(cls, plan: Path, features: Sequence[Path]) -> "Task":
        drawn = Plan.load(plan)
        return cls(drawn, FeatureSet(features, drawn))

    @property
    def episodic(self) -> bool:
        return self._plan.labelled.ndim > 2

    @property
    def views(self) -> int:
        return self._plan.labelled.shape[-1] if self.episodic else 1

    @property
    def layers(self) -> list[str]:
        return self._features.layers

    @property
    def poolings(self) -> list[str]:
        return self._features.poolings

    @cached_property
    def widths(self) -> dict[str, int]:
        return {layer: self._features.gather([(layer, "mean")], np.zeros(1, int)).shape[1] for layer in self.layers}


def write_method(output: Path, plan: Path, features: Sequence[Path], *, module: str, shots: Sequence[int]) -> None:
    task = Task.load(plan, features)
    write_contest(output, task, import_module(module).contenders(task), shots)


def write_contest(output: Path, task: Task, contenders: Iterable[Contender], shots: Sequence[int]) -> None:
    rows = [
        {"method": contender.name, "reference": contender.reference} | row
        for contender in progress(list(contenders), "comparison", unit=" methods")
        for row in score(task, contender, shots)
    ]
    save_scores(output, rows, task._plan, task._features)


def score(task: Task, contender: Contender, shots: Sequence[int]) -> Iterator[dict[str, Any]]:
    """A row for each trial, or for each episode at each of `shots`."""
    plan, encoder = task._plan, None

    def encoded(rows: np.ndarray) -> np.ndarray:
        raw = task._features.gather(contender.columns, rows)
        return encoder.transform(raw) if encoder else raw.astype(np.float64)

    if contender.encoder is not None:
        encoder = clone(contender.encoder).fit(task._features.gather(contender.columns, plan.unlabelled))
    if not task.episodic:
        chunks = np.split(plan.evaluated, range(_CHUNK, len(plan.evaluated), _CHUNK))
        for trial, labelled in enumerate(plan.labelled, start=1):
            if trial == 1 or (labelled != plan.labelled[0]).any():
                classifier = clone(contender.classifier).fit(encoded(labelled), plan.labels[labelled])
                labels, scores = zip(*(_classify(classifier, encoded(rows), plan) for rows in chunks), strict=True)
                predicted, class_scores = np.concatenate(labels), None if scores[0] is None else np.concatenate(scores)
                measured = measure(plan.labels[plan.evaluated], predicted, class_scores)
            yield {"trial": trial, **measured, **prediction_columns(plan, predicted)}
        return
    labelled = plan.labelled[..., : contender.views]
    used = np.union1d(labelled, plan.evaluated)
    vectors, labelled, queries = encoded(used), used.searchsorted(labelled), used.searchsorted(plan.evaluated)
    for count in shots:
        support = labelled[:, :, :count].reshape(*labelled.shape[:2], -1)
        yield from episode_rows(plan.episodes, count, _predict(contender.classifier, vectors, support, queries))


def _classify(classifier: Any, vectors: np.ndarray, plan: Plan) -> tuple[np.ndarray, np.ndarray | None]:
    """The predicted classes, and a score for each of the plan's classes if the classifier gives any."""
    predicted = classifier.predict(vectors)
    scorer = getattr(classifier, "predict_proba", None) or getattr(classifier, "decision_function", None)
    if scorer is None or not hasattr(classifier, "classes_"):
        return predicted, None
    given = scorer(vectors)
    given = np.column_stack([-given, given]) if given.ndim == 1 else given  # Of two classes, the second's lead.
    if given.shape[1] != len(classifier.classes_):  # As from a one-against-one SVM.
        return predicted, None
    scores = np.zeros((len(vectors), plan.labels.max() + 1))
    scores[:, classifier.classes_] = given
    return predicted, scores


def _predict(classifier: Any, vectors: np.ndarray, support: np.ndarray, queries: np.ndarray) -> np.ndarray:
    """(episodes, ways, queries), with shapes as in `predict_episodes`."""
    if type(classifier) is ConceptDictionary:
        settings = classifier.get_params()
        return predict_episodes(vectors, support, queries, [settings.pop("metric")], **settings)[0]
    ways = np.repeat(np.arange(support.shape[1]), support.shape[2])
    with config_context(assume_finite=True):
        predicted = [
            clone(classifier).fit(vectors[entries.ravel()], ways).predict(vectors[asked.ravel()])
            for entries, asked in zip(support, queries, strict=True)
        ]
    return np.reshape(predicted, queries.shape)
