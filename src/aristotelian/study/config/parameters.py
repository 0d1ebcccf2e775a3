"""Give a method's parameters their types, which the schema cannot know, from how they are spelt."""

import math
import re
from typing import Any


class Unquoted(str):
    """A parameter's value that a study's file has without quotes, and that may therefore be a number or a boolean."""


def parameter_name(name: str) -> str:
    if not name.isidentifier():
        raise ValueError("a parameter's name should be one that Python allows. Write a decimal number with a point")
    return name


def parameter_value(value: Any) -> Any:
    """Convert a value as DVC would read it, so that `1e-3` is a number and `no` is text. Lists are kept."""
    if isinstance(value, list | tuple):
        return list(map(parameter_value, value))
    if isinstance(value, Unquoted):
        value = _from_spelling(str(value))
    if not isinstance(value, str | int | float | None):
        raise ValueError("it should be a number, text, true, false, null, or a list of those")
    if isinstance(value, float) and not math.isfinite(value):
        raise ValueError("it should be a finite number")
    return value


def _from_spelling(text: str) -> Any:
    if re.fullmatch(r"[-+]?\d+", text):
        return int(text)
    if re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", text, re.IGNORECASE):
        return float(text)
    if re.fullmatch(r"[-+]?\.(inf|nan)", text, re.IGNORECASE):
        return float(text.replace(".", ""))
    if re.fullmatch(r"[-+]?\d+([,_]\d+)+(\.\d+)?", text):
        raise ValueError("write a number with a decimal point and no thousands separator, or put text in quotes")
    return {"true": True, "false": False}.get(text.lower(), text)
