"""The public interface of whichever `aristotelian` is imported, as plain data."""

import argparse
import inspect
import json
from pathlib import Path

import aristotelian
from aristotelian.cli import _parser

_ESTIMATOR_METHODS = [
    "fit",
    "transform",
    "predict",
    "predict_proba",
    "decision_function",
    "add",
    "unfamiliar",
    "explain",
    "save",
    "load",
]


def signatures():
    """Each public callable's parameters in order, as `[name, kind, default]`."""
    callables = {"Contender": aristotelian.MethodSpec}  # The changelog gives the new name.
    for name in set(aristotelian.__all__) - {"AristotelianError"}:
        callables[name] = owner = getattr(aristotelian, name)
        callables |= {f"{name}.{each}": getattr(owner, each) for each in _ESTIMATOR_METHODS if hasattr(owner, each)}
    return {
        name: [
            [
                parameter.name,
                parameter.kind.name,
                None if parameter.default is parameter.empty else repr(parameter.default),
            ]
            for parameter in inspect.signature(function).parameters.values()
        ]
        for name, function in sorted(callables.items())
    }


def commands():
    """Each command's positional arguments in order, and its flags with their defaults."""
    (choices,) = (action.choices for action in _parser()._actions if isinstance(action, argparse._SubParsersAction))
    return {
        name: {
            "positional": [[action.metavar, action.nargs] for action in parser._actions if not action.option_strings],
            "flags": {
                flag: {"default": str(action.default), "required": action.required, "nargs": action.nargs}
                for action in parser._actions
                for flag in action.option_strings
            },
        }
        for name, parser in choices.items()
    }


def config_defaults(root):
    """The default of each config key, by section, from the published schema."""
    schema = json.loads(Path(root, "config.schema.json").read_text())
    sections = schema["$defs"] | {"Study": schema}
    return {
        f"{section}.{key}": None if "$ref" in field else field.get("default")
        for section, content in sections.items()
        for key, field in content["properties"].items()
    }
