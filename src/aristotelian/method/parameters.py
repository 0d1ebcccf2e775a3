"""Check an estimator's parameters when it is fitted, which is when scikit-learn's conventions allow it."""

import math
from collections.abc import Callable, Sized
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np

from aristotelian.errors import AristotelianError


class Allowed(NamedTuple):
    """The values that a parameter may have, in words and as a test."""

    wording: str
    accepts: Callable[[Any], bool]


BOOLEAN = Allowed("True or False", lambda value: isinstance(value, bool | np.bool_))
COUNT = Allowed("a whole number of 1 or more", lambda value: isinstance(value, Integral) and int(value) >= 1)
POSITIVE = Allowed("a finite number above 0", lambda value: isinstance(value, Real) and 0 < float(value) < math.inf)
RIDGE = Allowed("a finite number of 1e-8 or more", lambda value: POSITIVE.accepts(value) and value >= 1e-8)
LIST_OR_NONE = Allowed("a list or None", lambda value: isinstance(value, Sized | None) and not isinstance(value, str))
SEED = Allowed(
    "a whole number from 0 to 2**32 - 1, a RandomState or None",
    lambda value: (
        0 <= int(value) < 2**32 if isinstance(value, Integral) else isinstance(value, np.random.RandomState | None)
    ),
)


def one_of(*choices: str | int) -> Allowed:
    wording = f"one of {', '.join(map(repr, choices))}"
    return Allowed(wording, lambda value: isinstance(value, str | Integral) and value in choices)


def check_parameters(estimator: object, **parameters: Allowed) -> None:
    """Raise if one of the estimator's named parameters has a value that is not allowed."""
    for name, allowed in parameters.items():
        if not allowed.accepts(value := getattr(estimator, name)):
            raise AristotelianError(
                f"The {name!r} parameter of {type(estimator).__name__} must be {allowed.wording}. Got {value!r}."
            )
