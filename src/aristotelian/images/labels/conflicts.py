"""Find the pictures that are filed under more than one label."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from typing import Any


def find_conflicts(images: Iterable[tuple[Hashable, str, Any]]) -> dict[Hashable, str]:
    """Map each digest that has two labels to a line that names its copies. An image is a digest, name and label."""
    copies = defaultdict(list)
    for digest, name, label in images:
        copies[digest].append((name, label))
    return {
        digest: " and ".join(f"{name} ({label!r})" for name, label in each)
        for digest, each in copies.items()
        if len({label for _, label in each}) > 1
    }


def describe_conflicts(conflicts: dict[Hashable, str], cure: str) -> str:
    """Word the error for these conflicts. `cure` says how to leave them out."""
    if len(conflicts) == 1:
        return f"The same image has two labels: {next(iter(conflicts.values()))}. Keep one, or {cure}."
    heading = f"The same image has two labels, in {len(conflicts):,} cases. Keep one of each, or {cure}:"
    return "\n  ".join([heading, *conflicts.values()])
