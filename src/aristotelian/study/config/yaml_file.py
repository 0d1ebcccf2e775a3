"""Read a study's YAML file with each value as it was typed.

YAML guesses types from spelling, so that `042` is 34, `1.10` is 1.1 and `no` is false. Here each value stays text, and
the schema converts it to the type of its key.
"""

import re
from collections.abc import Mapping
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import Any

import yaml
from yaml.constructor import SafeConstructor

from aristotelian.errors import AristotelianError
from aristotelian.study.config.parameters import Unquoted

_TAG = "tag:yaml.org,2002:"
_GUESSED = {f"{_TAG}{name}" for name in ("int", "float", "bool", "timestamp", "value")}
_UNQUOTED = "!unquoted"


class _Constructor(SafeConstructor):
    """YAML's safe types, and `Unquoted`."""


_Constructor.add_constructor(_UNQUOTED, lambda _, node: Unquoted(node.value))


def read_config(file: Path) -> dict[str, Any]:
    """Read the settings, and refuse a file that Snakemake or DVC could not read, since both parse it too."""
    try:
        root = yaml.compose(file.read_text(encoding="utf-8"), yaml.SafeLoader)
        if not isinstance(root, yaml.MappingNode):
            raise AristotelianError(f"{file} is not a study. It needs lines of `key: value`, starting with `name`.")
        _keep_as_text(file, root, (), set())
        for entry in _below(_below([root], "comparison"), "methods"):
            entries = entry.value if isinstance(entry, yaml.SequenceNode) else [entry]
            _mark_unquoted(_below(entries, "params", "choose"))
        return _Constructor().construct_document(root)
    except UnicodeDecodeError:
        raise AristotelianError(f"{file} is not UTF-8 text. Save it again with the encoding UTF-8.") from None
    except yaml.YAMLError as error:
        reason = " ".join(str(error).split())
        if isinstance(error, yaml.MarkedYAMLError) and error.problem_mark:
            reason = f"on line {error.problem_mark.line + 1}, {', '.join(filter(None, [error.context, error.problem]))}"
        raise AristotelianError(
            f"{file} is not valid YAML: {reason}. Use plain spaces, not tabs or no-break spaces, and put single "
            "quotes around a value that has a colon, a backslash or another symbol."
        ) from None
    except RecursionError:
        raise AristotelianError(f"{file} is nested too deeply to be a study.") from None


def as_typed(guessed: Any, typed: Any) -> Any:
    """Undo the guesses of another YAML reader, wherever `guessed` has the value that it would make of `typed`."""
    if isinstance(guessed, Mapping) and isinstance(typed, Mapping):
        keys = {_guess(key): key for key in typed} | {key: key for key in typed}
        return {keys.get(key, key): as_typed(value, typed.get(keys.get(key))) for key, value in guessed.items()}
    if isinstance(guessed, list) and isinstance(typed, list) and len(guessed) == len(typed):
        return list(map(as_typed, guessed, typed))
    if isinstance(guessed, str | None):
        return typed if typed == guessed else guessed
    return typed if _guess(typed) == guessed else guessed


def _guess(text: Any) -> Any:
    with suppress(yaml.YAMLError, ValueError):
        if isinstance(text, str) and not isinstance(value := yaml.safe_load(text), list | dict):
            return value
    return text


def _keep_as_text(file: Path, node: yaml.Node, parents: tuple[yaml.Node, ...], seen: set[yaml.Node]) -> None:
    """Check `node` and all below it, and undo YAML's guesses. Anchors let one node appear in several places."""
    line = node.start_mark.line + 1
    if node in parents:
        raise AristotelianError(f"{file}, line {line}: this anchor is used inside its own value. Remove that use.")
    if node in seen:
        return
    seen.add(node)
    if isinstance(node, yaml.ScalarNode):
        if node.tag in _GUESSED:
            try:
                SafeConstructor().construct_object(node)
            except (ValueError, LookupError, AttributeError, yaml.YAMLError):
                raise AristotelianError(
                    f"{file}, line {line}: YAML takes {node.value} for a date or number, and it is not a valid one. "
                    "Put it in quotes."
                ) from None
            node.tag = f"{_TAG}str"
        return
    if isinstance(node, yaml.MappingNode):
        _refuse_repeated_keys(file, node)
    else:
        _refuse_split_numbers(file, node)
    for child in [part for pair in node.value for part in pair] if isinstance(node, yaml.MappingNode) else node.value:
        _keep_as_text(file, child, (*parents, node), seen)


def _below(nodes: list[yaml.Node], *keys: str) -> list[yaml.Node]:
    """List the values that the mappings among `nodes` have under any of `keys`."""
    return [
        value for node in nodes if isinstance(node, yaml.MappingNode) for key, value in node.value if key.value in keys
    ]


def _mark_unquoted(nodes: list[yaml.Node]) -> None:
    """Mark the values without quotes among and below `nodes`. They are replaced, since an anchor may share one."""

    def marked(node: yaml.Node) -> yaml.Node:
        if not isinstance(node, yaml.ScalarNode):
            _mark_unquoted([node])
        elif node.tag == f"{_TAG}str" and not node.style:
            return yaml.ScalarNode(_UNQUOTED, node.value, node.start_mark, node.end_mark)
        return node

    for node in nodes:
        if isinstance(node, yaml.MappingNode):
            node.value = [(key, marked(value)) for key, value in node.value]
        elif isinstance(node, yaml.SequenceNode):
            node.value = list(map(marked, node.value))


def _refuse_repeated_keys(file: Path, node: yaml.MappingNode) -> None:
    """YAML readers keep the last of two equal keys and say nothing."""
    lines: dict[str, int] = {}
    for key in (key for key, _ in node.value if isinstance(key, yaml.ScalarNode)):
        line = key.start_mark.line + 1
        if key.value in lines:
            raise AristotelianError(
                f"{file} sets {key.value!r} twice, on lines {lines[key.value]} and {line}. Merge them into one."
            )
        lines[key.value] = line


def _refuse_split_numbers(file: Path, node: yaml.Node) -> None:
    """In a list, YAML would read `1,024` as 1 and 24."""
    for left, right in pairwise(item for item in node.value if isinstance(item, yaml.ScalarNode)):
        typed = f"{left.value},{right.value}"
        if right.start_mark.index == left.end_mark.index + 1 and re.fullmatch(r"\d{1,3},0\d\d", typed):
            raise AristotelianError(
                f"{file}, line {left.start_mark.line + 1}: {typed} would be read as two numbers. Write it with no "
                "thousands separator."
            )
