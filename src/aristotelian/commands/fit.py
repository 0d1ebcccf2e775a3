"""`aristotelian fit`."""

from pathlib import Path

from aristotelian.classifier.examples import check_counts
from aristotelian.classifier.model import Eye
from aristotelian.commands.files import writable
from aristotelian.commands.teaching import read_all, teach, to_teach


def main(images: Path, output: Path, backbone: str, weights: str, image_size: int, skip_unreadable: bool) -> None:
    photos, eye = to_teach(images), Eye.of(backbone, weights, image_size)
    check_counts(len(photos), [photo.label for photo in photos])
    output = writable(output, [images, *(photo.path for photo in photos)])
    pictures = read_all(photos, image_size, skip_unreadable)
    teach(output, eye, eye.open("auto"), pictures)
