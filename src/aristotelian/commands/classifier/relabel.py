"""`aristotelian relabel`."""

from pathlib import Path
from typing import Any

from aristotelian.classifier.outputs import link_target
from aristotelian.commands.classifier.terminal import TerminalClassifier


def main(model: Path, changes: Path, weights: list[str] | None, **options: Any) -> None:
    with TerminalClassifier.editing(model, weights=weights, inputs=[changes]) as classifier:
        before = classifier.model.examples
        after = classifier.relabel(changes, **options).model.examples
    if after is before:
        print(f"{changes} gives every example the label that it has, so {link_target(model)} is as it was.")
        return
    classifier.print_summary(model)
