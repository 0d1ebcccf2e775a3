"""What `fit` and `add` say about a model, in a few lines."""

import numpy as np

from aristotelian.backbones.catalog import RANDOM
from aristotelian.classifier.model.fitted import Model
from aristotelian.classifier.model.held_out import Estimate, HeldOut
from aristotelian.errors import some
from aristotelian.images.labels.listing import counted
from aristotelian.method.linear.blend import BlendedRidge
from aristotelian.method.linear.fused import FusedRidge
from aristotelian.method.paper.dictionary import ConceptDictionary


def summary(model: Model, held_out: HeldOut) -> list[str]:
    """Describe the model's examples, method, groups and estimated accuracy, and what it gives away."""
    config, count = model.config, len(model.examples)
    lines = [
        f"{count:,} images in {len(model.classes):,} classes, embedded by {config.name} at {config.image_size} px."
    ]
    if config.weights == RANDOM:
        lines.append("Its weights are RANDOM, so the labels mean nothing.")
    return [*lines, _method(model), *_groups(model, held_out), *_accuracy(model, held_out), *_privacy(model, held_out)]


def _method(model: Model) -> str:
    fitted = model.head.method
    if isinstance(fitted.classifier, BlendedRidge):
        share = fitted.classifier.share_
        return f"Method: {fitted.name}, of {share:.0%} the last embedding and {1 - share:.0%} the earlier layers."
    return (
        f"Method: {model.fit_method.name}, which chose {fitted.name}."
        if model.fit_method.search
        else f"Method: {fitted.name}."
    )


def _groups(model: Model, held_out: HeldOut) -> list[str]:
    given, lines = model.examples.groups, []
    if named := set(given) - {""}:
        lines.append(f"The images of each of your {len(named):,} groups were held out together.")
    found = held_out.groups[(given == "") & (np.bincount(held_out.groups)[held_out.groups] > 1)]
    if len(found):
        lines.append(
            f"{len(found):,} images look like near-duplicates or bursts, and were held out together, as "
            f"{counted(len(set(found)), 'group')}. If you know which images share a patient, lesion or part, say so "
            "with --group-column or --group-pattern."
        )
    return lines


def _accuracy(model: Model, held_out: HeldOut) -> list[str]:
    picked = int(model.examples.picked.sum())
    if not model.estimate or not model.balanced_estimate:
        unsure = [] if model.head.calibrated else ["Nor can its confidence be calibrated, so `predict` gives none."]
        return [f"There is no estimate of its accuracy, because {_why_untested(model, held_out)}", *unsure]
    sizes = np.bincount(held_out.labels[held_out.counted])
    kind = "nested cross-validation" if model.fit_method.search else "cross-validation"
    lines = [
        f"Expected accuracy: {_percent(model.estimate)}, by {kind}. Always answering the commonest class would get "
        f"{sizes.max() / sizes.sum():.0%}.",
        f"Balanced accuracy: {_percent(model.balanced_estimate)}, where any one answer would get {1 / len(sizes):.0%}.",
    ]
    if picked:
        lines.append(f"Both leave out {counted(picked, 'example')} that `suggest` picked or `relabel` vetted.")
    return lines


def _why_untested(model: Model, held_out: HeldOut) -> str:
    if len(lone := np.setdiff1d(held_out.labels, held_out.labels[held_out.folds >= 0])):
        return f"{_classes(model, lone)} only one image or group, and cannot be tested. Add another."
    return (
        f"{_classes(model, held_out.untested)} only examples that `suggest` picked or `relabel` vetted, which are no "
        "fair test. Score new images with `evaluate`."
    )


def _privacy(model: Model, held_out: HeldOut) -> list[str]:
    """Say which examples' features the model cannot do without, if any."""
    ending = "Whoever has the model or its export has those."
    if isinstance(model.head.method.classifier, ConceptDictionary | FusedRidge):
        return [f"Warning: The method {model.head.method.name} stores every example's features. {ending}"]
    groups = np.bincount(np.unique(np.stack([held_out.labels, held_out.groups]), axis=1)[0])
    if len(lone := np.flatnonzero(groups == 1)):
        classes = _classes(model, lone, "The")
        return [f"Warning: {classes} one image or group, whose features the model stores. {ending}"]
    return []


def _classes(model: Model, numbers: np.ndarray, article: str = "the") -> str:
    names = some(list(map(repr, model.classes[numbers].tolist())), 3)
    return f"{article} class {names} has" if len(numbers) == 1 else f"{article} classes {names} each have"


def _percent(estimate: Estimate) -> str:
    return f"{estimate.accuracy:.0f}% (95% interval {estimate.low:.0f} to {estimate.high:.0f})"
