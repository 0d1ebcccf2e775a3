"""What `fit` and `add` say about a model, in a few lines."""

import numpy as np

from aristotelian.backbones.catalog import RANDOM
from aristotelian.classifier.model.fitted import Model
from aristotelian.classifier.model.held_out import Estimate, HeldOut
from aristotelian.images.labels.listing import counted
from aristotelian.method.linear.blend import BlendedRidge


def summary(model: Model, held_out: HeldOut) -> list[str]:
    """Describe the model's examples, method, groups and estimated accuracy."""
    config, count = model.config, len(model.examples)
    lines = [
        f"{count:,} images in {len(model.classes):,} classes, embedded by {config.name} at {config.image_size} px."
    ]
    if config.weights == RANDOM:
        lines.append("Its weights are RANDOM, so the labels mean nothing.")
    return [*lines, _method(model), *_groups(model, held_out), *_accuracy(model, held_out)]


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
    if not model.estimate or not model.balanced_estimate:
        unit = "image" if len(model.examples) == len(model.classes) else "group"
        return [f"There is no estimate of its accuracy, because no {unit} can be held out without losing a class."]
    sizes = np.bincount(held_out.labels[held_out.folds >= 0])
    tested, kind = np.count_nonzero(sizes), "nested cross-validation" if model.fit_method.search else "cross-validation"
    lines = [
        f"Expected accuracy: {_percent(model.estimate)}, by {kind}. Always answering the commonest class would get "
        f"{sizes.max() / sizes.sum():.0%}.",
        f"Balanced accuracy: {_percent(model.balanced_estimate)}, where any one answer would get {1 / tested:.0%}.",
    ]
    if untested := len(model.classes) - tested:
        lines.append(f"That leaves out the classes with only one image or group: {untested} of {len(model.classes)}.")
    return lines


def _percent(estimate: Estimate) -> str:
    return f"{estimate.accuracy:.0f}% (95% interval {estimate.low:.0f} to {estimate.high:.0f})"
