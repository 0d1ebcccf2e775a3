"""Score a model on labelled images."""

from collections.abc import Sequence
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from aristotelian.classifier.evaluation.metrics import calibration_error, metrics
from aristotelian.classifier.evaluation.promises import check_rule, with_own_priors
from aristotelian.classifier.evaluation.seen import find_seen, unchecked_groups
from aristotelian.classifier.inputs.pictures import NewImage
from aristotelian.classifier.model.examples import pictures_from
from aristotelian.classifier.model.fitted import Absent, Model
from aristotelian.errors import AristotelianError, some
from aristotelian.images.labels.listing import counted


class Evaluation(NamedTuple):
    """A model's predictions and scores on labelled images.

    `classes` are the model's, followed by any other labels of the images. `truth` and `winners` hold positions
    in them.

    `seen` marks the images that the model has seen, and is None if that cannot be told. `scored` marks those that the
    `metrics` rest on: the unseen ones, if there are any.
    """

    images: Sequence[NewImage]
    classes: list[Any]
    truth: np.ndarray
    probabilities: np.ndarray
    winners: np.ndarray
    confidences: np.ndarray
    unfamiliar: np.ndarray
    abstained: np.ndarray
    seen: np.ndarray | None
    scored: np.ndarray
    metrics: dict[str, Any]
    notes: list[str]


def evaluate(model: Model, images: Sequence[NewImage], skip_seen: bool) -> Evaluation:
    """Classify the images, and score those that the model has not seen. `skip_seen` does not classify the others."""
    seen, notes = _check_seen(model, images, skip_seen)
    if skip_seen and seen is not None:
        images, seen = list(compress(images, ~seen)), seen[~seen]
    if not images:
        raise AristotelianError(
            "\n".join([*notes, "No image is left to score. Give some that the model has not seen."])
        )
    ungrouped = [] if seen is None else unchecked_groups(model.examples, list(compress(images, ~seen)))
    kind = "unchecked" if seen is None or ungrouped else "seen" if seen.all() else "unseen"
    notes += ungrouped
    scored = np.ones(len(images), bool) if seen is None or seen.all() else ~seen
    # A model that was fitted in Python may have numbers for labels, where files have text.
    classes = {str(label): label for label in model.classes.tolist()}
    if others := {str(each.label): each.label for each in images if str(each.label) not in classes}:
        notes.append(_unknown_labels(images, list(classes), list(others)))
    positions = {label: position for position, label in enumerate(classes | others)}
    truth = np.array([positions[str(each.label)] for each in images])
    predictions = model.predict(pictures_from(images, "Predicting"))
    _, probabilities, unfamiliar, winners, abstained = map(np.array, zip(*predictions, strict=True))
    # Copies of one picture are no more independent than the images of one patient.
    groups = np.array([f"group {each.group}" if each.group else f"picture {each.digest}" for each in images])
    labels = list((classes | others).values())
    confidences = model.head.confidences(probabilities[np.arange(len(truth)), winners])
    scores = metrics(truth[scored], probabilities[scored], groups[scored], labels, winners[scored])
    scores |= {"seen": None if seen is None else int(seen.sum()), "scored": kind}
    scores["calibration_error"] = calibration_error(confidences[scored], (winners == truth)[scored])
    scores["with_own_priors"] = with_own_priors(model, truth[scored], probabilities[scored])
    scores |= check_rule(model, truth[scored], winners[scored], abstained[scored], groups[scored])
    if kind == "seen":
        scores["promises"] = [each | {"held": None} for each in scores["promises"]]
    outcomes = probabilities, winners, confidences, unfamiliar, abstained
    return Evaluation(images, labels, truth, *outcomes, seen, scored, scores, notes)


def _check_seen(model: Model, images: Sequence[NewImage], skip_seen: bool) -> tuple[np.ndarray | None, list[str]]:
    """Mark the images that the model has seen, if its examples are there to tell, and give the notes on them."""
    if isinstance(model.at_hand, Absent):
        return None, [f"Warning: Only the model's examples can tell which images it has seen. {model.at_hand.reason}"]
    seen, kinds = find_seen(model.examples, images)
    start = "Warning: Every image is one that the model has seen, with" if seen.all() else "The scores leave out"
    notes = [f"{'Leaving out' if skip_seen else start} {each}." for each in kinds]
    unlabelled = set(model.examples.extras.unlabelled.digests.tolist())
    if count := sum(each.digest in unlabelled for each in compress(images, ~seen)):
        notes.append(
            f"The model was given {count:,} of the scored images without labels, so the scores are transductive."
        )
    return seen, notes


def _unknown_labels(images: Sequence[NewImage], classes: list[str], others: list[str]) -> str:
    count, named = sum(str(each.label) in others for each in images), some(list(map(repr, others)))
    if count == len(images):
        raise AristotelianError(
            f"The model has none of the labels {named}. Its classes are {some(list(map(repr, classes)))}. Label the "
            "images with those."
        )
    return f"Warning: The model has no class {named}, so it is counted as wrong on {counted(count, 'image')}."
