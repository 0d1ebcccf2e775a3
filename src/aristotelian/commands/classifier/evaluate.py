"""`aristotelian evaluate`."""

from pathlib import Path
from typing import Any

from aristotelian.classifier.evaluation.files import evaluation_files, write_evaluation
from aristotelian.classifier.evaluation.scoring import evaluate
from aristotelian.classifier.model.file import load_model
from aristotelian.classifier.outputs import weight_files
from aristotelian.commands.classifier.reading import labelled_images, tell, training_set
from aristotelian.images.labels.options import ReadOptions


def main(
    model: Path, weights: str | None, device: str, images: Path, output: Path, skip_seen: bool, **reading: Any
) -> None:
    fitted = load_model(model, device, weights)
    listing = labelled_images(images, ReadOptions(**reading), use="test", classes=list(map(str, fitted.classes)))
    files = evaluation_files(output, [model, *listing.inputs, *weight_files(fitted.config.weights)])
    pictures = training_set(listing, fitted.config, keep_scale=True).pictures
    result = evaluate(fitted, pictures, skip_seen, "add --skip-seen")
    tell(result.notes)
    write_evaluation(result, files, f"{model.name} on {images}")
    print(*result.summary(), f"Wrote metrics.json, predictions.csv and report.html in {output}.", sep="\n")
