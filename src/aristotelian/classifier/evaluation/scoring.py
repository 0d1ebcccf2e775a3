"""Score a model on labelled images."""

from collections.abc import Sequence
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from aristotelian.classifier.evaluation.metrics import metrics
from aristotelian.classifier.model.examples import NewImage, pictures_from
from aristotelian.classifier.model.fitted import Model
from aristotelian.errors import AristotelianError, some
from aristotelian.images.labels.listing import counted


class Evaluation(NamedTuple):
    """A model's predictions and scores on labelled images.

    `classes` are the model's, followed by any other labels of the images. `truth` holds positions in them.

    `seen` marks the images that the model was fitted on, or that share a group with one of those.
    """

    images: Sequence[NewImage]
    classes: list[Any]
    truth: np.ndarray
    probabilities: np.ndarray
    unfamiliar: np.ndarray
    seen: np.ndarray
    metrics: dict[str, Any]
    notes: list[str]


def evaluate(model: Model, images: Sequence[NewImage], skip_seen: bool, advice: str) -> Evaluation:
    """Classify the images and score the result. `advice` tells the user how to leave out those that were seen."""
    seen, which = _seen(model, images)
    notes = [
        f"Warning: The scores are too high, because they include {each}. To leave those out, {advice}."
        for each in which
    ]
    if skip_seen:
        images, seen = list(compress(images, ~seen)), seen[~seen]
        notes = [f"Leaving out {each}." for each in which]
    if not images:
        raise AristotelianError(
            "\n".join([*notes, "No image is left to score. Give some that the model has not seen."])
        )
    # A model that was fitted in Python may have numbers for labels, where files have text.
    classes = {str(label): label for label in model.classes.tolist()}
    if others := {str(each.label): each.label for each in images if str(each.label) not in classes}:
        notes.append(_unknown_labels(images, list(classes), list(others)))
    positions = {label: position for position, label in enumerate(classes | others)}
    truth = np.array([positions[str(each.label)] for each in images])
    _, probabilities, unfamiliar = map(np.array, zip(*model.predict(pictures_from(images, "Predicting")), strict=True))
    # Copies of one picture are no more independent than the images of one patient.
    groups = np.array([f"group {each.group}" if each.group else f"picture {each.digest}" for each in images])
    labels = list((classes | others).values())
    scores = metrics(truth, probabilities, groups, labels) | {"seen": int(seen.sum())}
    return Evaluation(images, labels, truth, probabilities, unfamiliar, seen, scores, notes)


def _seen(model: Model, images: Sequence[NewImage]) -> tuple[np.ndarray, list[str]]:
    """Mark the images that the model has seen, and describe each kind of them."""
    digests, groups = set(model.examples.digests.tolist()), set(model.examples.groups) - {""}
    fitted = np.array([each.digest in digests for each in images], bool)
    related = np.array([each.group in groups for each in images], bool) & ~fitted
    which = []
    for marks, how in ((fitted, "that the model was fitted on"), (related, "of groups that the model was fitted on")):
        if names := [each.name for each in compress(images, marks)]:
            which.append(f"{counted(len(names), 'image')} {how}: {some(names, 3)}")
    return fitted | related, which


def _unknown_labels(images: Sequence[NewImage], classes: list[str], others: list[str]) -> str:
    count, named = sum(str(each.label) in others for each in images), some(list(map(repr, others)))
    if count == len(images):
        raise AristotelianError(
            f"The model has none of the labels {named}. Its classes are {some(list(map(repr, classes)))}. Label the "
            "images with those."
        )
    return f"Warning: The model has no class {named}, so it is counted as wrong on {counted(count, 'image')}."
