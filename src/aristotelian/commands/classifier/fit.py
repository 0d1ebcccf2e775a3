"""`aristotelian fit`."""

from pathlib import Path
from typing import Any

from aristotelian.commands.classifier.terminal import TerminalClassifier


def main(images: Path, output: Path, **options: Any) -> None:
    parameters = {name: options.pop(name) for name in TerminalClassifier().get_params()}
    TerminalClassifier(**parameters).fit(images, output=output, **options).print_summary(output)
