"""What the entries of `comparison.methods` come to: their settings, and the names that tell them apart."""

import json
from collections.abc import Mapping
from itertools import product
from typing import Any

from aristotelian.storage import content_digest
from aristotelian.study.config.schema import MethodEntry, Study

PAPER = "paper"
# The fields of an entry that decide its scores, beside its method.
SETTINGS = {"params", "choose", "backbones", "given"}
# A result that used these, or a further backbone, is of another kind, and its name always says so.
_SAID = {"names": "class names", "unlabelled": "unlabelled images"}


def identifier(entry: MethodEntry) -> str:
    """Identify an entry by its method and settings, whatever its label and the other entries are."""
    settings = entry.model_dump(include=SETTINGS, exclude_defaults=True)
    return f"{entry.method}-{content_digest(settings)[:8]}" if settings else entry.method


def by_identifier(study: Study) -> dict[str, MethodEntry]:
    return {identifier(entry): entry for entry in study.comparison.methods}


def candidates(entry: MethodEntry) -> list[dict[str, Any]]:
    """List the combinations of the values under `choose`, in the order written. With none, it has one that is empty."""
    return [dict(zip(entry.choose, values, strict=True)) for values in product(*entry.choose.values())]


def tag_of(study: Study, entry: MethodEntry) -> str:
    """Give an entry's label, or else the settings in which it differs from the other entries of its method.

    A method that appears once has no tag, so that it keeps its name in `metrics.json` while its parameters are tuned.
    Further backbones, class names and unlabelled images are always named.
    """
    others = [_settings(other) for other in study.comparison.methods if other.method == entry.method]
    differing = [text for text in _settings(entry) if any(text not in other for other in others)]
    said = [f"with {name}" for name in entry.backbones]
    said += [words for name, words in _SAID.items() if name in entry.given]
    return ", ".join([*([entry.label] if entry.label else differing), *said])


def tagged(name: str, tag: str) -> str:
    """Name a method as tables do, such as `svm (C=10)` or `logistic (cls, C=10)`."""
    if not tag:
        return name
    return f"{name[:-1]}, {tag})" if name.endswith(")") else f"{name} ({tag})"


def spelt(value: Any) -> str:
    """Write a parameter's value as a config file has it."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def assignments(params: Mapping[str, Any]) -> list[str]:
    return [f"{name}={spelt(value)}" for name, value in params.items()]


def inputs_of(entry: MethodEntry) -> list[str]:
    """Word what an entry is given that its name need not always show."""
    return ["altered copies"] * ("copies" in entry.given)


def _settings(entry: MethodEntry) -> list[str]:
    return [*assignments(entry.params), *inputs_of(entry), *(f"{name} chosen" for name in entry.choose)]
