"""`aristotelian add`."""

from pathlib import Path
from typing import Any

from aristotelian.commands.classifier.terminal import TerminalClassifier


def main(model: Path, weights: list[str] | None, device: str, images: Path, **options: Any) -> None:
    inputs = [images, *filter(None, [options["class_names"]])]
    with TerminalClassifier.editing(model, device=device, weights=weights, inputs=inputs) as classifier:
        classifier.add(images, **options)
    classifier.print_summary(model)
