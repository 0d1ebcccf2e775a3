"""The report of `fit` and `add`, as an HTML page."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy.special import softmax

from aristotelian.classifier.evaluation.confusion import confusion
from aristotelian.classifier.model.file import save_model
from aristotelian.classifier.model.fitted import Model
from aristotelian.classifier.model.held_out import HeldOut
from aristotelian.classifier.model.thumbnails import as_png
from aristotelian.classifier.review.audit import rank_by_doubt
from aristotelian.method.linear.ridge import BalancedRidge
from aristotelian.method.selection.cross_validation import assign_folds, cross_validate, take
from aristotelian.method.selection.search import POOLING_NAMES
from aristotelian.method.spec import MethodSpec
from aristotelian.pages import render_page
from aristotelian.storage import atomic

_SUSPECTS = 48
# The layer profile is measured on a sample of about this many images, in no more than this many classes.
_PROFILE_IMAGES, _PROFILE_CLASSES = 200, 20


def report_path(model: Path) -> Path:
    return model.with_name(f"{model.name}.html")


def save_with_report(model: Model, held_out: HeldOut, path: Path, lines: Sequence[str]) -> None:
    """Write the model and its report, which starts with `lines`. The caller holds `sole_writer(path)`."""
    # The page is renamed into place after the model, so that a failure leaves both old files as they were.
    with atomic(report_path(path)) as scratch:
        scratch.write_bytes(_page(model, held_out, path.name, lines))
        save_model(model, path)


def _page(model: Model, held_out: HeldOut, title: str, lines: Sequence[str]) -> bytes:
    rows = _classes(model, held_out) if held_out.counted.any() else []
    content = _suspects(model, held_out) | _profile(model, held_out)
    tested = held_out.counted
    content["matrix"] = confusion(held_out.labels[tested], held_out.predicted[tested], model.classes.tolist())
    return render_page("fit.html", title, lines=lines, rows=rows, **content)


def _classes(model: Model, held_out: HeldOut) -> list[dict[str, object]]:
    rows = []
    for number, label in enumerate(model.classes):
        members = held_out.labels == number
        counts = np.bincount(held_out.predicted[members & held_out.counted], minlength=len(model.classes))
        recall = f"{counts[number] / counts.sum():.0%}" if counts.any() else "untested"
        rows.append({"label": label, "images": members.sum(), "recall": recall})
    return rows


def _profile(model: Model, held_out: HeldOut) -> dict[str, object]:
    if not model.estimate:
        return {"profile": []}
    classes = np.argsort(-np.bincount(held_out.labels), kind="stable")[:_PROFILE_CLASSES]
    members = (np.flatnonzero(held_out.counted & (held_out.labels == each)) for each in classes)
    rows = np.concatenate([each[: _PROFILE_IMAGES // len(classes)] for each in members])
    features, labels = take(model.examples.features, rows), np.unique(held_out.labels[rows], return_inverse=True)[1]
    folds, profile = assign_folds(labels, held_out.groups[rows]), []
    for layer, pooling in features if len(features) > 1 and (folds >= 0).any() else ():
        result = cross_validate(MethodSpec("", [(layer, pooling)], BalancedRidge()), features, labels, folds)
        profile.append((f"{layer}, {POOLING_NAMES[pooling]}", result.correct.mean()))
    return {"profile": profile, "profiled": len(rows)}


def _suspects(model: Model, held_out: HeldOut) -> dict[str, object]:
    scores, examples = held_out.scores, model.examples
    ranked, _ = rank_by_doubt(softmax(model.head.logit_scale * scores.astype(float), axis=1), held_out.labels)
    missed = ranked[(scores[np.arange(len(scores)), held_out.labels] < scores.max(1))[ranked]]
    suspects = [
        {
            "name": examples.names[row],
            "label": examples.labels[row],
            "guess": model.classes[scores[row].argmax()],
            "png": as_png(examples.thumbnails[row]),
        }
        for row in missed[:_SUSPECTS]
    ]
    return {"suspects": suspects, "missed": len(missed)}
