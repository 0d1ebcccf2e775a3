"""Read a built-in method's parameters from its task."""

from typing import Any

from aristotelian.errors import AristotelianError
from aristotelian.method.parameters import Allowed
from aristotelian.method.spec import Task


class BadParameter(AristotelianError):
    """A value that the config gives a method, and that it cannot take on any dataset or backbone."""


def parameter(task: Task, name: str, default: Any, allowed: Allowed) -> Any:
    """Give the task's value of a parameter, or else `default`. Raise if it is not allowed."""
    value = task.params.get(name, default)
    # Python counts a boolean as a number.
    if not allowed.accepts(value) or isinstance(value, bool) != isinstance(default, bool):
        raise BadParameter(f"{name} cannot be {value!r}: it should be {allowed.wording}.")
    return value
