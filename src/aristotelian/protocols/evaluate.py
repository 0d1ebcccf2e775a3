"""Fit and score classifiers in a plan's all-way trials (section 5.4 of the paper) or few-shot episodes (5.5)."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from sklearn import clone, config_context

from aristotelian.method.base import Classifier
from aristotelian.method.paper.dictionary import ConceptDictionary
from aristotelian.method.paper.episodes import vote_in_episodes
from aristotelian.protocols.measures import measure
from aristotelian.protocols.method_inputs import Keywords
from aristotelian.protocols.sampling.plan import Plan
from aristotelian.protocols.scores import episode_rows, prediction_columns

# From rows of the plan to their (N, D) encodings.
Encode = Callable[[np.ndarray], np.ndarray]
Row = dict[str, Any]
# The predicted classes, and each class's score if the classifier gives any.
Outcome = tuple[np.ndarray, np.ndarray | None]

# Scored images that are in memory at once in a trial.
_CHUNK = 1024


def evaluate(
    classifiers: Sequence[Any],
    encode: Encode,
    plan: Plan,
    shots: Sequence[int] = (),
    views: int | None = None,
    keywords: Keywords = lambda rows, classes: {},
) -> Iterator[tuple[Any, Row]]:
    """Yield each classifier with a row of scores for each trial, or for each episode at each number of `shots`.

    An episode is fitted on the first `views` views of its support images, or by default on all of them.
    `keywords` gives the further arguments of each fit.
    """
    if not plan.episodic:
        yield from (
            (classifier, row) for classifier in classifiers for row in _trials(classifier, encode, plan, keywords)
        )
        return
    labelled = plan.labelled[..., :views]
    used = np.union1d(labelled, plan.evaluated)
    vectors, labelled, queries = encode(used), used.searchsorted(labelled), used.searchsorted(plan.evaluated)
    truth = np.arange(queries.shape[1]).repeat(queries.shape[2])

    def of_episode(entries: np.ndarray) -> dict[str, np.ndarray]:
        return keywords(used[entries.ravel()], plan.labels[used[entries[:, 0]]])

    for count in shots:
        support = labelled[:, :, :count].reshape(*labelled.shape[:2], -1)
        batches = [
            [{"predicted": predicted} | measure(truth, predicted, scores) for predicted, scores in outcomes]
            for outcomes in _episodes(classifiers, vectors, support, queries, of_episode)
        ]
        for classifier, own in zip(classifiers, zip(*batches, strict=True), strict=True):
            columns = {name: np.concatenate([batch[name] for batch in own]) for name in own[0]}
            predicted = columns.pop("predicted").reshape(queries.shape)
            for number, row in enumerate(episode_rows(plan.episodes, count, predicted)):
                yield classifier, row | {name: values[number] for name, values in columns.items()}


def _trials(classifier: Any, encode: Encode, plan: Plan, keywords: Keywords) -> Iterator[Row]:
    chunks, count = np.split(plan.evaluated, range(_CHUNK, len(plan.evaluated), _CHUNK)), plan.labels.max() + 1
    for trial, labelled in enumerate(plan.labelled, start=1):
        if trial == 1 or not plan.identical_trials:
            fitted = clone(classifier, safe=False)
            fitted.fit(encode(labelled), plan.labels[labelled], **keywords(labelled, np.unique(plan.labels[labelled])))
            labels, scores = zip(*(_classify(fitted, encode(rows), count) for rows in chunks), strict=True)
            predicted, class_scores = np.concatenate(labels), None if scores[0] is None else np.concatenate(scores)
            measured = measure(plan.labels[plan.evaluated], predicted, class_scores)
            row = {name: float(value) for name, value in measured.items()} | prediction_columns(plan, predicted)
        yield {"trial": trial} | row


def _episodes(
    classifiers: Sequence[Any],
    vectors: np.ndarray,
    support: np.ndarray,
    queries: np.ndarray,
    keywords: Callable[[np.ndarray], dict[str, np.ndarray]],
) -> Iterator[list[Outcome]]:
    """Yield each classifier's outcome for one batch of episodes after another."""
    if settings := _batched_settings(classifiers):
        for batch in vote_in_episodes(vectors, support, queries, [each.metric for each in classifiers], **settings):
            yield [(shares.argmax(-1), shares) for shares in batch]
        return
    _, ways, size = support.shape
    for entries, asked in zip(support, queries, strict=True):
        outcomes: list[Outcome] = []
        with config_context(assume_finite=True):
            for classifier in classifiers:
                fitted = clone(classifier, safe=False)
                fitted.fit(vectors[entries.ravel()], np.arange(ways).repeat(size), **keywords(entries))
                predicted, scores = _classify(fitted, vectors[asked.ravel()], ways)
                outcomes.append((predicted[None], None if scores is None else scores[None]))
        yield outcomes


def _batched_settings(classifiers: Sequence[Any]) -> dict[str, Any] | None:
    """Give the arguments of `vote_in_episodes`, if the classifiers are dictionaries that differ only in their metric.

    LDA rules that out, since episodes do not all have the same number of discriminant axes.
    """
    if any(type(each) is not ConceptDictionary or each.lda for each in classifiers):
        return None
    settings = [{name: getattr(each, name) for name in ("n_neighbors", "covariance", "ridge")} for each in classifiers]
    return settings[0] if settings.count(settings[0]) == len(settings) else None


def _classify(classifier: Any, vectors: np.ndarray, classes: int) -> Outcome:
    """Apply one of our classifiers, or any other that has `predict`. A class that it never saw scores zero."""
    if isinstance(classifier, Classifier) and type(classifier).predict is Classifier.predict:
        given = classifier.scores(vectors)
        predicted = classifier.classes_[given.argmax(axis=1)]
    else:
        predicted = np.ravel(classifier.predict(vectors))
        if predicted.shape != (len(vectors),) or not np.isin(predicted, range(classes)).all():
            raise ValueError("`predict` should give one of the fitted labels for each row")
        scorer = getattr(classifier, "predict_proba", None) or getattr(classifier, "decision_function", None)
        if scorer is None or not hasattr(classifier, "classes_"):
            return predicted, None
        given = np.asarray(scorer(vectors))
        if given.ndim == 1:  # With two classes, scikit-learn gives the second one's score alone.
            given = np.column_stack([-given, given])
        if given.shape[1] != len(classifier.classes_):  # As from a one-against-one SVM.
            return predicted, None
    scores = np.zeros((len(vectors), classes))
    scores[:, classifier.classes_] = given
    return predicted, scores
