"""What a user asks of a model's decisions, and the rule that delivers it."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, Literal, Self

import numpy as np


@dataclass(frozen=True)
class Goals:
    """The classes' shares in use, the `recall` to reach in some classes, and the `max_error` on the answered images.

    Classes are named by their labels as text, so that goals outlive a change to the others. With no `priors` the
    classes count as equally likely, and `max_error` is for images that are mixed as the examples are.
    """

    priors: dict[str, float] | Literal["equal"] | None = None
    recall: dict[str, float] = field(default_factory=dict)
    max_error: float | None = None

    def __bool__(self) -> bool:
        return self != Goals()

    def shares(self, classes: np.ndarray) -> np.ndarray | None:
        """Give the priors in the order of the model's `classes`, if there are any."""
        if self.priors is None:
            return None
        shares = np.array([1 if self.priors == "equal" else self.priors[str(label)] for label in classes.tolist()])
        return shares / shares.sum()


@dataclass(frozen=True)
class Costs:
    """What a rule gives on the held-out examples, as fractions.

    `plain_accuracy` and `plain_balanced` are those with no rule, and `error` is that of the `answered` images. For each
    class with a goal, `recall` has its recall with no rule, its recall, and its precision.
    """

    plain_accuracy: float
    plain_balanced: float
    answered: float
    error: float
    recall: dict[str, tuple[float, float, float]]


@dataclass(frozen=True)
class Rule:
    """How a method's scores become a decision.

    The probabilities are the softmax of `logit_scale * scores + biases`. The label is the class whose log probability
    plus its boost is largest. With a `threshold`, an image is abstained on if it is unfamiliar, or if the probability
    of its label is below that.
    """

    goals: Goals
    logit_scale: float
    biases: list[float]
    boosts: list[float]
    threshold: float | None
    costs: Costs

    def stored(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def restore(cls, stored: Mapping[str, Any]) -> Self:
        return cls(**{**stored, "goals": Goals(**stored["goals"]), "costs": Costs(**stored["costs"])})
