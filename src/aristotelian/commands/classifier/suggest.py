"""`aristotelian suggest`."""

from collections.abc import Sequence
from pathlib import Path

from aristotelian.classifier.model.file import load_model
from aristotelian.classifier.outputs import weight_files
from aristotelian.classifier.review.cards import example_files, review_files, write_suggestions
from aristotelian.classifier.review.suggestion import check_count, fresh_rows, suggest
from aristotelian.commands.classifier.reading import tell, unlabelled_images
from aristotelian.images.files import photos_at
from aristotelian.images.labels.listing import counted


def main(
    model: Path,
    weights: str | None,
    device: str,
    images: Sequence[Path],
    count: int,
    output: Path,
    skip_unreadable: bool,
) -> None:
    check_count(count)
    fitted = load_model(model, device, weights)
    inputs = [model, *weight_files(fitted.config.weights), *example_files(fitted), *photos_at(images)]
    files = review_files(output, inputs)
    pictures = unlabelled_images(images, fitted.config, skip_unreadable, keep_scale=True).pictures
    if repeats := len(pictures) - (fresh := len(fresh_rows(fitted, pictures))):
        tell([f"Leaving out {counted(repeats, 'image')} that the model has already, or that came twice."])
    review = suggest(fitted, pictures, count)
    write_suggestions(review, fitted, pictures, files, str(model))
    print(f"Picked {len(review.rows):,} of {counted(fresh, 'image')}.")
    print(f"Wrote {files[0]} and {files[1]}. Set the labels on that page, and give its download to `add`.")
