"""`aristotelian predict`."""

from pathlib import Path
from typing import Any

from aristotelian.classifier.outputs import link_target
from aristotelian.commands.classifier.terminal import TerminalClassifier


def main(model: Path, weights: str | None, device: str, output: Path, **options: Any) -> None:
    classifier = TerminalClassifier.load(model, device=device, weights=weights, examples=False)
    total, unfamiliar = classifier.write_predictions(output=output, **options)
    print(f"Wrote {link_target(output)}. Images: {total:,}. Unlike every class: {unfamiliar:,}.")
