"""A decision rule and its costs, in words."""

import numpy as np

from aristotelian.classifier.decisions.promises import CONFIDENCE, percent
from aristotelian.classifier.decisions.rule import Rule
from aristotelian.errors import some


def describe_rule(rule: Rule, classes: np.ndarray, estimated: bool = True) -> list[str]:
    """Say what the rule assumes and promises, and what it gave on the held-out examples.

    Unless the model's accuracy can be `estimated`, that with no rule is not given either.
    """
    goals, costs, lines = rule.goals, rule.costs, []
    if goals.priors == "equal":
        lines.append("Priors: every class is equally common.")
    elif (shares := goals.shares(classes)) is not None:
        listed = [f"{classes[label]} {shares[label]:.1%}" for label in np.argsort(-shares, kind="stable")]
        lines.append(f"Priors: {some(listed, 10)}.")
    for name, share in goals.recall.items():
        plain, recall, precision = costs.recall[name]
        lines.append(
            f"Promise: it finds at least {percent(share)} of {name!r}. Held out, it found {recall:.0%}, against "
            f"{plain:.0%} with no rule, at a precision of {precision:.0%}."
        )
    if goals.max_error:
        mix = "the priors say" if goals.priors else "the examples are"
        lines.append(
            f"Promise: at most {percent(goals.max_error)} of its answers are wrong, if the classes are mixed as {mix}. "
            f"It abstains on unfamiliar images, and below a confidence of {rule.threshold:.3f}. Held out, it answered "
            f"{costs.answered:.0%}, with an error of {costs.error:.1%}."
        )
    if goals.recall or goals.max_error:
        lines.append(f"Each promise holds with {CONFIDENCE:.0%} confidence, for images like the examples.")
    if estimated:
        lines.append(
            f"With no rule, the accuracy would be {costs.plain_accuracy:.0%}, and the balanced accuracy "
            f"{costs.plain_balanced:.0%}."
        )
    return lines
