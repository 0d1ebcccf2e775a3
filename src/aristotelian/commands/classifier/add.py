"""`aristotelian add`."""

from pathlib import Path
from typing import Any

from aristotelian.classifier.model.file import load_model
from aristotelian.commands.classifier.fitting import fit_and_save, require_model, writable_model
from aristotelian.commands.classifier.reading import labelled_images, training_set
from aristotelian.errors import AristotelianError, some
from aristotelian.images.labels.options import ReadOptions
from aristotelian.locks import sole_writer


def main(model: Path, weights: str | None, device: str, images: Path, label: str | None, **reading: Any) -> None:
    require_model(model)
    if label is None and images.is_dir() and not any(map(_gives_labels, images.glob("[!.]*"))):
        raise AristotelianError(
            f"{images} has no class folders. If its images are all of one class, name it with --label."
        )
    model = writable_model(model, [images])
    # The model is read under the lock, so that a second `add` builds on the first one's result.
    with sole_writer(model):
        old = load_model(model, device, weights)
        if not isinstance((classes := old.classes.tolist())[0], str):
            raise AristotelianError(
                f"The labels of {model} are numbers, and those of files are text. Use `add` in Python."
            )
        listing = labelled_images(images, ReadOptions(**reading), use="train", label=label, classes=classes)
        labels = dict.fromkeys(photo.label for photo in listing.photos)
        old.fit_method.check_size([photo.label for photo in listing.photos], lambda: old.backbone, classes)
        config, pictures, _ = training_set(listing, old.config, old.examples)
        fit_and_save(model, config, old.backbone, old.fit_method, pictures, old.examples)
    if new := [repr(name) for name in labels if name not in classes]:
        print(f"New to it: {some(new)}.")


def _gives_labels(path: Path) -> bool:
    return path.is_dir() or path.stem == "metadata"
