"""`aristotelian add`."""

from pathlib import Path
from typing import Any

from aristotelian.commands.classifier.terminal import TerminalClassifier


def main(model: Path, weights: str | None, device: str, images: Path, **options: Any) -> None:
    with TerminalClassifier.editing(model, device=device, weights=weights, inputs=[images]) as classifier:
        classifier.add(images, **options)
    classifier.print_summary(model)
