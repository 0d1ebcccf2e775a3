"""What `fit` and `add` share."""

import sys
from pathlib import Path

from aristotelian.backbones.backbone import Backbone
from aristotelian.classifier.examples import Examples, Picture
from aristotelian.classifier.model import Eye, Model
from aristotelian.commands.files import pictures_of
from aristotelian.datasets.folders import Labelled
from aristotelian.datasets.label_table import labelled_photos
from aristotelian.errors import AristotelianError, some
from aristotelian.progress import progress
from aristotelian.report.lesson import page, summary
from aristotelian.storage import atomic


def to_teach(source: Path) -> list[Labelled]:
    photos = labelled_photos(source)
    if held_back := sum(photo.split == "test" for photo in photos):
        print(f"Leaving out the {held_back:,} images of the test split.", file=sys.stderr)
    return [photo for photo in photos if photo.split != "test"]


def read_all(photos: list[Labelled], size: int, skip_unreadable: bool) -> list[Picture]:
    pictures = list(
        pictures_of(progress([photo[:2] for photo in photos], "Reading", unit=" images"), size, skip_unreadable)
    )
    if lost := sorted({photo.label for photo in photos} - {picture.label for picture in pictures}):
        raise AristotelianError(
            f"No image of the class {some(list(map(repr, lost)))} can be read. Add some, or remove it."
        )
    return pictures


def teach(path: Path, eye: Eye, backbone: Backbone, pictures: list[Picture], known: Examples | None = None) -> None:
    examples = Examples.embed(backbone, pictures, known)
    if repeats := len(pictures) + len(known or ()) - len(examples):
        print(f"Leaving out {repeats:,} of the images, which repeat others of their class.", file=sys.stderr)
    model, lesson = Model.teach(eye, backbone, examples)
    report = path.with_name(f"{path.name}.html")
    # The model goes last but for a rename, so that a failure leaves both old files as they were.
    with atomic(report) as scratch:
        scratch.write_bytes(page(model, lesson, path.name))
        model.save(path)
    print(*summary(model, lesson), f"Wrote {path}, and its report {report}.", sep="\n")
