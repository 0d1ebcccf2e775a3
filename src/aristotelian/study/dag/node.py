"""One job's output, and the config keys that it reads."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from aristotelian.study.config.schema import Study
from aristotelian.study.dag.code import Code

KEY_LENGTH = 16

Inputs = Mapping[str, str | list[str]]


@dataclass(frozen=True, eq=False)
class Node:
    """The output at `path` that `rule` makes from `inputs` and `settings`.

    `config` has the config keys behind `settings`, and their values where they are not the defaults.
    `code` has the fingerprints of the job's code from when the graph was built.
    """

    rule: str
    wildcards: Mapping[str, str]
    path: str
    key: str
    inputs: Inputs = field(default_factory=dict)
    settings: Mapping[str, Any] = field(default_factory=dict)
    config: Mapping[str, Any] = field(default_factory=dict)
    code: Mapping[Code, str] = field(default_factory=dict)


class ConfigReader:
    """Reads a study's settings for one node, and notes them in `config`.

    A node's key and its committed scores both follow from what was read here, so the two cannot disagree. Defaults are
    not noted, so that a key that a later release adds leaves committed scores valid.
    """

    def __init__(self, study: Study) -> None:
        self._study = study
        self.config: dict[str, Any] = {}

    def __call__(self, section: str, *names: str) -> dict[str, Any]:
        """Give the values of those `names` that a section has. The top level is the section ""."""
        model = getattr(self._study, section) if section else self._study
        self.note(section, model.model_dump(include=set(names), exclude_defaults=True))
        return model.model_dump(include=set(names))

    def note(self, section: str, values: Mapping[str, Any]) -> None:
        self.config |= {f"{section}.{name}".lstrip("."): value for name, value in values.items() if value is not None}


def paths_of(inputs: Inputs) -> list[str]:
    """Flatten named inputs to one list of paths."""
    return [path for value in inputs.values() for path in ([value] if isinstance(value, str) else value)]
