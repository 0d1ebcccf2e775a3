"""`aristotelian add`."""

from pathlib import Path
from typing import Any

from aristotelian.commands.classifier.terminal import TerminalClassifier
from aristotelian.errors import some


def main(model: Path, weights: str | None, device: str, images: Path, **options: Any) -> None:
    with TerminalClassifier.editing(model, device=device, weights=weights, inputs=[images]) as classifier:
        before = classifier.classes_.tolist()
        classifier.add(images, **options)
    classifier.print_summary(model)
    if new := [repr(label) for label in classifier.classes_.tolist() if label not in before]:
        print(f"New to it: {some(new)}.")
