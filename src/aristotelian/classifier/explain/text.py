"""An explanation in words, for the terminal and for the figure's caption."""

import math

from aristotelian.classifier.explain.explanation import Contributions, Explanation

_OTHERS = {"names": "The names of the classes", "unlabelled": "The unlabelled images"}


def headline(why: Explanation) -> str:
    confidence = "of unknown confidence" if math.isnan(why.confidence) else f"{why.confidence:.0%} confident"
    return f"{confidence}{', but unlike every class' if why.unfamiliar else ''}"


def reason(why: Explanation) -> str:
    """Say what the neighbours are, and what the number beside each is."""
    if parts := why.contributions:
        others = len(parts.examples) - len(parts.shown)
        rest = f" The other {others:,} give {parts.examples.sum() - sum(parts.shown):+.3f}." if others else ""
        bias = f" The size of the class gives {parts.bias:+.3f}." if parts.bias else ""
        more = "".join(f" {_OTHERS[name]} give {part:+.3f}." for name, part in parts.others.items())
        return f"These examples count most for and against the label's score of {parts.score:.3f}.{rest}{more}{bias}"
    if why.voted:
        return f"These {len(why.neighbours)} dictionary entries voted, at these distances."
    return f"The method, {why.method}, has no votes, so these are the nearest examples, by cosine distance."


def neighbour_values(why: Explanation) -> list[str]:
    """Give each neighbour's contribution, or else its distance."""
    if why.contributions:
        return [f"{part:+.3f}" for part in why.contributions.shown]
    return [f"{each.distance:.3g}" for each in why.neighbours]


def strongest_depths(parts: Contributions) -> str:
    ranked = sorted(zip(depth_names(parts), parts.depths.values(), strict=True), key=lambda item: -item[1])[:3]
    return f"The depths that give most: {', '.join(f'{name} {part:+.3f}' for name, part in ranked)}."


def depth_names(parts: Contributions) -> list[str]:
    """Name each of `depths` by its layer, or by its backbone without the owner."""
    return [*(layer.rpartition("/")[2] for layer, _ in list(parts.depths)[:-1]), "last embedding"]
