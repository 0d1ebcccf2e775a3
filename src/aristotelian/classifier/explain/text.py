"""An explanation in words, for the terminal and for the figure's caption."""

import math

from aristotelian.classifier.explain.explanation import Contributions, Explanation
from aristotelian.method.spec import Column


def headline(why: Explanation) -> str:
    confidence = "of unknown confidence" if math.isnan(why.confidence) else f"{why.confidence:.0%} confident"
    return f"{confidence}{', but unlike every class' if why.unfamiliar else ''}"


def reason(why: Explanation) -> str:
    """Say what the neighbours are, and what the number beside each is."""
    if parts := why.contributions:
        others = len(parts.examples) - len(parts.shown)
        rest = f" The other {others:,} give {parts.examples.sum() - sum(parts.shown):+.3f}." if others else ""
        bias = f" The size of the class gives {parts.bias:+.3f}." if parts.bias else ""
        return f"These examples count most for and against the label's score of {parts.score:.3f}.{rest}{bias}"
    if why.voted:
        return f"These {len(why.neighbours)} dictionary entries voted, at these distances."
    return f"The method, {why.method}, has no votes, so these are the nearest examples, by cosine distance."


def neighbour_values(why: Explanation) -> list[str]:
    """Give each neighbour's contribution, or else its distance."""
    if why.contributions:
        return [f"{part:+.3f}" for part in why.contributions.shown]
    return [f"{each.distance:.3g}" for each in why.neighbours]


def strongest_depths(parts: Contributions) -> str:
    ranked = sorted(parts.depths.items(), key=lambda item: -item[1])[:3]
    return f"The depths that give most: {', '.join(f'{depth_name(column)} {part:+.3f}' for column, part in ranked)}."


def depth_name(column: Column) -> str:
    layer, pooling = column
    return layer if pooling == "sd" else "last embedding"
