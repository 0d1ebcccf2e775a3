"""What `fit` and `add` say about a model, in a few lines."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from aristotelian.backbones.catalog import PROJECTED, RANDOM
from aristotelian.classifier.decisions.text import describe_rule
from aristotelian.classifier.inputs.cameras import differing_classes
from aristotelian.classifier.model.examples import Examples
from aristotelian.classifier.model.fitted import Model
from aristotelian.classifier.model.held_out import Estimate, HeldOut
from aristotelian.errors import some
from aristotelian.images.labels.listing import counted
from aristotelian.method.linear.blend import BlendedRidge
from aristotelian.method.linear.fused import FusedRidge
from aristotelian.method.linear.informed import InformedRidge
from aristotelian.method.paper.dictionary import ConceptDictionary


def summary(model: Model, held_out: HeldOut) -> list[str]:
    """Describe the model's examples, method, groups, estimated accuracy and rule, and what it gives away."""
    middle = [*_cameras(model, held_out), *_groups(model, held_out), *_accuracy(model, held_out)]
    return [*origin(model), *middle, *rule(model), *stored_examples(model)]


def origin(model: Model) -> list[str]:
    """Say what the model was fitted on, and how."""
    config, count = model.config, sum(model.counts.sizes)
    how = f"{config.title} at {config.image_size} px" + f" in {config.precision}" * (config.precision != "fp32")
    lines = [f"{count:,} images in {len(model.classes):,} classes, embedded by {how}."]
    if any(each.weights == RANDOM for each in config.members):
        lines.append("Its weights are RANDOM, so the labels mean nothing.")
    return [*lines, _method(model), *_informed_by(model)]


def rule(model: Model) -> list[str]:
    return describe_rule(model.head.rule, model.classes, bool(model.estimate)) if model.head.rule else []


def earlier_estimate(model: Model) -> str:
    """Give the estimates of a model that has just been changed, to be compared with its successor's."""
    if not model.estimate:
        return "Before this change, there was no estimate."
    balanced = (
        f", and the balanced accuracy {with_interval(model.balanced_estimate)}" if model.balanced_estimate else ""
    )
    return f"Before this change, the expected accuracy was {with_interval(model.estimate)}{balanced}."


def _method(model: Model) -> str:
    fitted = model.head.method
    if isinstance(fitted.classifier, BlendedRidge | InformedRidge):
        share = fitted.classifier.share_
        more = "".join(f", and {each.name}'s embedding" for each in model.config.others)
        return f"Method: {fitted.name}, of {share:.0%} the last embedding and {1 - share:.0%} the earlier layers{more}."
    return (
        f"Method: {model.fit_method.name}, which chose {fitted.name}."
        if model.fit_method.search
        else f"Method: {fitted.name}."
    )


def _informed_by(model: Model) -> list[str]:
    classifier, lines = model.head.method.classifier, []
    if not isinstance(classifier, InformedRidge):
        return []
    if classifier.used_names_:
        lines.append("It also goes by the names of the classes, which the examples bear out.")
    elif any(pooling == PROJECTED for _, pooling in model.widths):
        lines.append(
            "It does not go by the names of the classes. --class-names may give it some that the examples bear out."
        )
    offered = len(model.at_hand.extras.unlabelled.digests) if isinstance(model.at_hand, Examples) else 0
    if offered or classifier.n_pseudo_labelled_:
        lines.append(
            f"It learnt from {counted(classifier.n_pseudo_labelled_, 'unlabelled image')} that it was sure of."
        )
    return lines


def _cameras(model: Model, held_out: HeldOut) -> list[str]:
    """Say which classes were taken or saved in another way than the others, and what the model makes of that."""

    def named(numbers: Iterable[int]) -> str:
        return some([repr(model.classes[each].item()) for each in numbers], 3)

    found = differing_classes(model.examples.cameras, held_out.labels)
    lines = [f"The images of {named(classes)} are {word} than the others." for word, classes in found]
    if not isinstance(classifier := model.head.method.classifier, InformedRidge):
        lines += ["This method may learn that in place of the classes."] * bool(lines)
    elif classifier.about_camera_.any():
        lines.append(
            f"Little but lighting, blur or compression sets {named(np.flatnonzero(classifier.about_camera_))} apart, "
            "so the model goes by those. If they come from the camera, add examples that were taken alike."
        )
    elif lines:
        lines.append("The model is fitted to rely on that as little as it can.")
    return [" ".join(lines)] if lines else []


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
    picked = int((model.examples.picked | model.examples.vetted).sum())
    if not model.estimate or not model.balanced_estimate:
        unsure = [] if model.head.calibrated else ["Nor can its confidence be calibrated, so `predict` gives none."]
        return [f"There is no estimate of its accuracy, because {_why_untested(model, held_out)}", *unsure]
    sizes = np.bincount(held_out.labels[held_out.counted]) if held_out.shares is None else held_out.shares
    kind = "nested cross-validation" if model.fit_method.search else "cross-validation"
    kind += "" if held_out.shares is None else ", for the mix of the priors"
    lines = [
        f"Expected accuracy: {with_interval(model.estimate)}, by {kind}. Always answering the commonest class would "
        f"get {sizes.max() / sizes.sum():.0%}.",
        f"Balanced accuracy: {with_interval(model.balanced_estimate)}, where any one answer would get "
        f"{1 / len(sizes):.0%}.",
    ]
    if picked:
        lines.append(f"Both leave out {counted(picked, 'example')} that `suggest` picked or `relabel` vetted.")
    return lines


def _why_untested(model: Model, held_out: HeldOut) -> str:
    if len(lone := np.setdiff1d(held_out.labels, held_out.labels[held_out.folds >= 0])):
        return f"{_classes(model.classes[lone].tolist())} only one image or group, and cannot be tested. Add another."
    return (
        f"{_classes(model.classes[held_out.untested].tolist())} only examples that `suggest` picked or "
        "`relabel` vetted, which are no fair test. Score new images with `evaluate`."
    )


def stored_examples(model: Model) -> list[str]:
    """Say which examples' features the model cannot do without, if any."""
    ending = "Whoever has the model or its export has those."
    if isinstance(model.head.method.classifier, ConceptDictionary | FusedRidge):
        return [f"Warning: The method {model.head.method.name} stores every example's features. {ending}"]
    if lone := model.counts.lone:
        return [f"Warning: {_classes(lone, 'The')} one image or group, whose features the model stores. {ending}"]
    return []


def _classes(labels: list[Any], article: str = "the") -> str:
    names = some(list(map(repr, labels)), 3)
    return f"{article} class {names} has" if len(labels) == 1 else f"{article} classes {names} each have"


def with_interval(estimate: Estimate) -> str:
    return f"{estimate.accuracy:.0f}% (95% interval {estimate.low:.0f} to {estimate.high:.0f})"
