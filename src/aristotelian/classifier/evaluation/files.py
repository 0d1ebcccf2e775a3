"""The folder that `evaluate` writes: `metrics.json`, `predictions.csv` and `report.html`."""

import json
from collections.abc import Collection
from pathlib import Path

import numpy as np

from aristotelian.classifier.csv_files import write_csv
from aristotelian.classifier.evaluation.confusion import confusion
from aristotelian.classifier.evaluation.metrics import describe_metrics
from aristotelian.classifier.evaluation.scoring import Evaluation
from aristotelian.classifier.model.thumbnails import picture_url
from aristotelian.classifier.outputs import writable
from aristotelian.locks import sole_writer
from aristotelian.pages import render_page
from aristotelian.storage import atomic

_WORST = 48


def evaluation_files(folder: Path, inputs: Collection[Path]) -> list[Path]:
    """Check that the three files can be written, and give their paths."""
    return [
        writable(folder / "metrics.json", inputs, "metrics"),
        writable(folder / "predictions.csv", inputs, "predictions"),
        writable(folder / "report.html", inputs, "page"),
    ]


def write_evaluation(result: Evaluation, files: list[Path], title: str) -> None:
    """Write the scores, the predictions and the report to the paths that `evaluation_files` gave."""
    scores, table, report = files
    winners = result.probabilities.argmax(1)
    columns = {
        "path": [each.name for each in result.images],
        "label": [result.classes[each] for each in result.truth],
        "predicted": [result.classes[each] for each in winners],
        "confidence": result.probabilities.max(1),
        "correct": winners == result.truth,
        "unfamiliar": result.unfamiliar,
        "seen": result.seen,
    }
    # No file is replaced until all three are complete.
    with sole_writer(scores), atomic(scores) as new_scores, atomic(report) as new_report:
        new_scores.write_text(json.dumps(result.metrics, indent=1) + "\n")
        new_report.write_bytes(_page(result, title))
        write_csv(table, list(columns), zip(*columns.values(), strict=True))


def _page(result: Evaluation, title: str) -> bytes:
    winners, confidences = result.probabilities.argmax(1), result.probabilities.max(1)
    missed = np.flatnonzero(winners != result.truth)
    worst = [
        {
            "name": result.images[row].name,
            "label": result.images[row].label,
            "guess": result.classes[winners[row]],
            "confidence": f"{confidences[row]:.0%}",
            "picture": picture_url(result.images[row].read()),
        }
        for row in missed[np.argsort(-confidences[missed], kind="stable")[:_WORST]]
    ]
    return render_page(
        "evaluation.html",
        title,
        notes=result.notes,
        summary=describe_metrics(result.metrics),
        matrix=confusion(result.truth, winners, result.classes),
        worst=worst,
        missed=len(missed),
        classes=result.metrics["classes"],
    )
