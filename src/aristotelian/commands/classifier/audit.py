"""`aristotelian audit`."""

from pathlib import Path

import numpy as np

from aristotelian.classifier.model.file import load_model
from aristotelian.classifier.outputs import weight_files
from aristotelian.classifier.review.audit import audit
from aristotelian.classifier.review.cards import example_files, review_files, write_audit


def main(model: Path, output: Path) -> None:
    fitted = load_model(model)
    files = review_files(output, [model, *weight_files(fitted.config.weights), *example_files(fitted)])
    review = audit(fitted)
    write_audit(review, fitted, files, str(model))
    doubted = np.count_nonzero(review.columns["suggested"] != review.columns["label"])
    print(f"Examples: {len(review.rows):,}. More like another class than their own: {doubted:,}.")
    if untested := np.isnan(review.columns["doubt"]).sum():
        print(f"Untested and listed last, because their class has only one image or group: {untested:,}.")
    print(f"Wrote {files[0]} and {files[1]}. Check the labels on that page, and give its download to `relabel`.")
