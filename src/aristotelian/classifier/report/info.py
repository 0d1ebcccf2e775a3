"""What `info` says about a model, which needs neither its examples nor its backbone."""

from aristotelian.backbones.catalog import HUB, RANDOM
from aristotelian.classifier.evaluation.confusion import natural_order
from aristotelian.classifier.model.fitted import Absent, Model
from aristotelian.classifier.report.summary import origin, rule, stored_examples, with_interval


def describe_model(model: Model) -> str:
    """Give the model's backbone, method, expected accuracy, rule, what it holds of its examples, and its classes."""
    config, labels, sizes = model.config, model.classes.tolist(), model.counts.sizes
    weights = "; ".join(
        {HUB: f"the Hub's, at revision {each.revision}", RANDOM: "random"}.get(each.weights, each.weights)
        for each in config.members
    )
    width = len(f"{max(sizes):,}")
    lines = [
        *origin(model),
        f"Weights: {weights}. Pictures are made square by --resize {config.resize}.",
        *_estimates(model),
        *(rule(model) or ["It has no decision rule, and gives the likeliest of equally common classes."]),
        *_contents(model),
        "Examples of each class:",
        *(f"  {sizes[each]:>{width},}  {labels[each]}" for each in natural_order(labels)),
    ]
    return "\n".join(lines)


def _estimates(model: Model) -> list[str]:
    estimates = {"Expected accuracy": model.estimate, "Balanced accuracy": model.balanced_estimate}
    lines = [f"{title}: {with_interval(each)}." for title, each in estimates.items() if each]
    return lines or ["There is no estimate of its accuracy. Score new images with `evaluate`."]


def _contents(model: Model) -> list[str]:
    if model.head.prototypes.are_examples:
        return [
            "Warning: An earlier release wrote this file, and it holds every example's picture, path, group and "
            "features. `fit`, `add` and `relabel` move those to a file of their own."
        ]
    stored = stored_examples(model)
    holds = f"It holds no example's picture, path{' or group' if stored else ', group or features'}."
    if isinstance(model.at_hand, Absent):
        return [holds, *stored, f"Its examples are not at hand. {model.at_hand.reason}"]
    return [f"{holds} Those are in its file of examples, which is at hand.", *stored]
