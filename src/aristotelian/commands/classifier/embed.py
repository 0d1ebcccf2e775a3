"""`aristotelian embed`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from aristotelian.classifier.outputs import link_target
from aristotelian.commands.classifier.terminal import TerminalClassifier


def main(
    images: Sequence[Path], output: Path, layers: Sequence[str] | None, skip_unreadable: bool, **parameters: Any
) -> None:
    classifier = TerminalClassifier(**parameters)
    rows, columns = classifier.write_features(images, output, layers=layers, skip_unreadable=skip_unreadable)
    print(f"Wrote {link_target(output)}: {rows:,} rows, with path, and {columns[1]} to {columns[-1]}.")
