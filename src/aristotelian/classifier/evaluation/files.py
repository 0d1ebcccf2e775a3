"""The folder that `evaluate` writes: `metrics.json`, `predictions.csv` and `report.html`."""

import json
from collections.abc import Collection
from pathlib import Path

from aristotelian.classifier.csv_files import write_csv
from aristotelian.classifier.evaluation.page import evaluation_page
from aristotelian.classifier.evaluation.scoring import Evaluation
from aristotelian.classifier.outputs import writable
from aristotelian.locks import sole_writer
from aristotelian.storage import atomic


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
    winners = result.winners
    columns = {
        "path": [each.name for each in result.images],
        "label": [result.classes[each] for each in result.truth],
        "predicted": [result.classes[each] for each in winners],
        "confidence": result.confidences,
        "correct": winners == result.truth,
        "unfamiliar": result.unfamiliar,
        "seen": [""] * len(winners) if result.seen is None else result.seen,
    } | ({} if result.metrics["answered"] is None else {"abstained": result.abstained})
    # No file is replaced until all three are complete.
    with sole_writer(scores), atomic(scores) as new_scores, atomic(report) as new_report:
        new_scores.write_text(json.dumps(result.metrics, indent=1) + "\n")
        new_report.write_bytes(evaluation_page(result, title))
        write_csv(table, list(columns), zip(*columns.values(), strict=True))
