"""`aristotelian fit`."""

from pathlib import Path
from typing import Any

from aristotelian.classifier.model.backbone_config import BackboneConfig
from aristotelian.classifier.model.methods import find_fit_method
from aristotelian.classifier.outputs import weight_files
from aristotelian.commands.classifier.fitting import fit_and_save, writable_model
from aristotelian.commands.classifier.reading import labelled_images, training_set
from aristotelian.images.labels.options import ReadOptions
from aristotelian.locks import sole_writer


def main(
    images: Path,
    output: Path,
    backbone: str,
    weights: str,
    image_size: int,
    resize: str,
    device: str,
    method: str,
    **reading: Any,
) -> None:
    config, chosen = BackboneConfig.of(backbone, weights, image_size, resize), find_fit_method(method)
    listing = labelled_images(images, ReadOptions(**reading), use="train")
    chosen.check_size([photo.label for photo in listing.photos], lambda: config.load(device))
    output = writable_model(output, [*listing.inputs, *weight_files(config.weights)])
    config, pictures, _ = training_set(listing, config)
    with sole_writer(output):
        fit_and_save(output, config, config.load(device), chosen, pictures)
