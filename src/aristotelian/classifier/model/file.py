"""The one file that holds a model, in the format `image-classifier`."""

import hashlib
import os
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from aristotelian.backbones.catalog import HUB, RANDOM
from aristotelian.classifier.model.backbone_config import BackboneConfig
from aristotelian.classifier.model.checks import check_header, check_model
from aristotelian.classifier.model.examples import Examples
from aristotelian.classifier.model.fitted import Model
from aristotelian.classifier.model.head import CalibratedHead
from aristotelian.classifier.model.held_out import Estimate
from aristotelian.classifier.model.methods import find_fit_method
from aristotelian.classifier.model.migrations import from_version_1, from_version_2
from aristotelian.classifier.model.thumbnails import pack_thumbnails, unpack_thumbnails
from aristotelian.errors import AristotelianError
from aristotelian.images.decoding.bit_depth import Range
from aristotelian.method.fitted import FittedMethod, with_prefix
from aristotelian.storage import Format, damaged

FORMAT = Format("image-classifier", 3, {1: from_version_1, 2: from_version_2})
_CURE = "Name a file that `aristotelian fit` wrote, restore it from a copy, or fit it again."


def save_model(model: Model, path: Path) -> None:
    examples, head = model.examples, model.head
    fitted, method = head.method.stored()
    arrays = {"digests": examples.digests} | pack_thumbnails(examples.thumbnails)
    arrays |= {f"features/{layer}.{pooling}": array for (layer, pooling), array in examples.features.items()}
    arrays |= {f"method/{name}": array for name, array in fitted.items()}
    details = {
        "backbone": asdict(model.config),
        "names": examples.names.tolist(),
        "labels": examples.labels.tolist(),
        "groups": examples.groups.tolist(),
        "columns": list(examples.features),
        "fit_method": model.fit_method.name,
        "method": method,
        # These two keep the names that version 1 gave them.
        "sharpness": head.logit_scale,
        "reach": head.ood_threshold,
        "estimate": model.estimate and model.estimate._asdict(),
        "balanced_estimate": model.balanced_estimate and model.balanced_estimate._asdict(),
    }
    FORMAT.save_arrays(path, arrays, details)


def load_model(path: Path, device: str = "auto", weights: str | os.PathLike[str] | None = None) -> Model:
    """Read a model. If it was fitted with a folder of weights that has moved, `weights` is the new path."""
    arrays, details = FORMAT.load_arrays(path, _CURE)
    try:
        model = _restore(arrays, details, device)
    except Exception as error:  # The checksum shows that the file is whole, but not that we wrote it.
        raise damaged(path, error, _CURE) from error
    if not weights:
        return model
    if model.config.weights in (HUB, RANDOM):
        raise AristotelianError(f"{path} was not fitted with a folder of weights, so it cannot be given one.")
    return replace(model, config=replace(model.config, weights=str(Path(weights).expanduser().absolute())))


def header_digest(path: Path) -> str:
    """Identify a model file's content by its header alone, which holds a checksum of the rest."""
    with path.open("rb") as file:
        length = int.from_bytes(file.read(8), "little")  # As safetensors specifies.
        return hashlib.sha256(file.read(min(length, path.stat().st_size))).hexdigest()


def _restore(arrays: dict[str, np.ndarray], details: dict[str, Any], device: str) -> Model:
    check_header(details)
    features = {(layer, pooling): arrays[f"features/{layer}.{pooling}"] for layer, pooling in details["columns"]}
    names, groups = np.array(details["names"], object), np.array(details["groups"], object)
    labels, thumbnails = np.array(details["labels"]), unpack_thumbnails(arrays)
    examples = Examples(names, labels, groups, arrays["digests"], thumbnails, features)
    method = FittedMethod.restore(with_prefix(arrays, "method/"), details["method"])
    head = CalibratedHead(method, features, details["sharpness"], details["reach"])
    ranges = tuple(Range(*each) for each in details["backbone"].get("ranges", ()))
    config = BackboneConfig(**details["backbone"] | {"ranges": ranges})
    estimate, balanced = (details[name] and Estimate(**details[name]) for name in ("estimate", "balanced_estimate"))
    model = Model(config, find_fit_method(details["fit_method"]), examples, head, estimate, balanced, device)
    check_model(model, arrays)
    return model
