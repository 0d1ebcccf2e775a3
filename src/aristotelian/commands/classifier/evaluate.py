"""`aristotelian evaluate`."""

from pathlib import Path
from typing import Any

from aristotelian.classifier.evaluation.metrics import describe_metrics
from aristotelian.commands.classifier.terminal import TerminalClassifier


def main(model: Path, weights: list[str] | None, device: str, output: Path, **options: Any) -> None:
    scores = TerminalClassifier.load(model, device=device, weights=weights).evaluate(output=output, **options)
    print(*describe_metrics(scores), f"Wrote metrics.json, predictions.csv and report.html in {output}.", sep="\n")
