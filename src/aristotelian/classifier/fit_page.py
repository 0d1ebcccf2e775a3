"""The report of `fit` and `add`, as an HTML page."""

import numpy as np

from aristotelian.classifier.evaluation.confusion import confusion
from aristotelian.classifier.fit_summary import summary
from aristotelian.classifier.model.fitted import Model
from aristotelian.classifier.model.held_out import HeldOut
from aristotelian.classifier.model.thumbnails import as_png
from aristotelian.method.linear.ridge import BalancedRidge
from aristotelian.method.selection.cross_validation import assign_folds, cross_validate, take
from aristotelian.method.spec import MethodSpec
from aristotelian.pages import render_page

_SUSPECTS = 48
# The layer profile is measured on a sample of about this many images, in no more than this many classes.
_PROFILE_IMAGES, _PROFILE_CLASSES = 200, 20
_POOLINGS = {"mean": "patch mean", "cls": "CLS token", "sd": "standard deviation"}


def page(model: Model, held_out: HeldOut, title: str) -> bytes:
    rows = _classes(model, held_out) if model.estimate else []
    content = _suspects(model, held_out) | _profile(model, held_out)
    tested = held_out.folds >= 0
    content["matrix"] = confusion(held_out.labels[tested], held_out.predicted[tested], model.classes.tolist())
    return render_page("fit.html", title, summary=summary(model, held_out), rows=rows, **content)


def _classes(model: Model, held_out: HeldOut) -> list[dict[str, object]]:
    rows = []
    for number, label in enumerate(model.classes):
        guesses = held_out.predicted[held_out.labels == number]
        counts = np.bincount(guesses[guesses >= 0], minlength=len(model.classes))
        recall = f"{counts[number] / counts.sum():.0%}" if counts.any() else "untested"
        rows.append({"label": label, "images": len(guesses), "recall": recall})
    return rows


def _profile(model: Model, held_out: HeldOut) -> dict[str, object]:
    classes = np.argsort(-np.bincount(held_out.labels), kind="stable")[:_PROFILE_CLASSES]
    rows = np.concatenate(
        [np.flatnonzero(held_out.labels == each)[: _PROFILE_IMAGES // len(classes)] for each in classes]
    )
    features, labels = take(model.examples.features, rows), np.unique(held_out.labels[rows], return_inverse=True)[1]
    folds, profile = assign_folds(labels, held_out.groups[rows]), []
    for layer, pooling in features if len(features) > 1 and (folds >= 0).any() else ():
        result = cross_validate(MethodSpec("", [(layer, pooling)], BalancedRidge()), features, labels, folds)
        profile.append((f"{layer}, {_POOLINGS[pooling]}", result.correct.mean()))
    return {"profile": profile, "profiled": len(rows)}


def _suspects(model: Model, held_out: HeldOut) -> dict[str, object]:
    scores, examples = held_out.scores, model.examples
    doubt = scores.max(1) - scores[np.arange(len(scores)), held_out.labels]
    suspects = [
        {
            "name": examples.names[row],
            "label": examples.labels[row],
            "guess": model.classes[scores[row].argmax()],
            "png": as_png(examples.thumbnails[row]),
        }
        for row in np.argsort(-doubt, kind="stable")[: min(_SUSPECTS, np.count_nonzero(doubt))]
    ]
    return {"suspects": suspects, "missed": np.count_nonzero(doubt)}
