"""Save and load a model as a pair of files: `MODEL`, which is safe to share, and `MODEL.examples`.

`MODEL` names its examples by their checksum. New examples are written as `MODEL.incoming`, and take their usual name
only after `MODEL` has been replaced. So wherever a writer is killed, one of the two files belongs to `MODEL`.
"""

import hashlib
import json
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import safetensors

from aristotelian.backbones.catalog import HUB
from aristotelian.classifier.decisions.rule import Rule
from aristotelian.classifier.model.backbone_config import BackboneConfig, Weights, as_list
from aristotelian.classifier.model.checks import check_header, check_model, check_pair
from aristotelian.classifier.model.examples import Examples
from aristotelian.classifier.model.examples_file import EXAMPLES, pack_examples, unpack_examples
from aristotelian.classifier.model.fitted import Absent, Counts, Model
from aristotelian.classifier.model.head import CalibratedHead
from aristotelian.classifier.model.held_out import Estimate
from aristotelian.classifier.model.methods import find_fit_method
from aristotelian.classifier.model.migrations import from_version_1, from_version_2, from_version_3
from aristotelian.classifier.model.prototypes import Prototypes
from aristotelian.classifier.outputs import link_target
from aristotelian.errors import AristotelianError
from aristotelian.images.decoding.bit_depth import Range
from aristotelian.method.base import Arrays
from aristotelian.method.fitted import FittedMethod, with_prefix
from aristotelian.storage import HEADER, Format, damaged, reading

FORMAT = Format("image-classifier", 4, {1: from_version_1, 2: from_version_2, 3: from_version_3})
_CURE = "Name a file that `aristotelian fit` wrote, restore it from a copy, or fit it again."
_EXAMPLES_CURE = "Restore it from a copy, or fit the model again."


def examples_path(model: Path) -> Path:
    return model.with_name(f"{model.name}.examples")


def incoming_path(model: Path) -> Path:
    return model.with_name(f"{model.name}.incoming")


def save_model(model: Model, path: Path) -> None:
    """Write the pair of files. The caller holds `sole_writer(path)`."""
    arrays, details = _pack(model)
    if isinstance(model.at_hand, Absent):
        return FORMAT.save_arrays(path, arrays, details | {"examples": model.at_hand.checksum})
    private, about = pack_examples(model.examples)
    if model.head.prototypes.are_examples:
        # Its flags need every example's features. Two files would only make the first look safe to share.
        arrays |= {f"examples/{name}": array for name, array in private.items()}
        return FORMAT.save_arrays(path, arrays, details | {"examples": about})
    settle(path)
    try:
        EXAMPLES.save_arrays(incoming_path(path), private, about)
        return FORMAT.save_arrays(path, arrays, details | {"examples": about["checksum"]})
    finally:
        settle(path)


def settle(path: Path) -> None:
    """Give the incoming examples their usual name if they belong to the model at `path`, or else delete them."""
    if (incoming := incoming_path(path)).exists():
        if (checksum := peek(incoming).get("checksum")) and checksum == peek(path).get("examples"):
            incoming.replace(link_target(examples_path(path)))
        else:
            incoming.unlink()


def load_model(path: Path, device: str = "auto", weights: Weights | None = None, examples: bool = True) -> Model:
    """Read a model, with its `examples` if they are there. `weights` are the new paths of its folders of weights."""
    arrays, details = FORMAT.load_arrays(path, _CURE)
    try:
        model = _unpack(arrays, details, device)
    except Exception as error:  # The checksum shows that the file is whole, but not that we wrote it.
        raise damaged(path, error, _CURE) from error
    if examples and isinstance(model.at_hand, Absent):
        try:
            model.at_hand = _load_examples(link_target(path), model, details["examples"])
        except AristotelianError as error:
            if peek(path).get("examples") not in (details["examples"], None):  # A writer came in between.
                return load_model(path, device, weights)
            model.at_hand = Absent(details["examples"], str(error))
    if not weights:
        return model
    if not (folders := model.config.folders):
        raise AristotelianError(f"{path} was not fitted with a folder of weights, so it cannot be given one.")
    if len(moved := [each for each in as_list(weights) if each != HUB]) != len(folders):
        raise AristotelianError(f"Give a new path for each of the folders of {path}, in order: {', '.join(folders)}.")
    return replace(model, config=model.config.moved(moved))


def peek(path: Path) -> dict[str, Any]:
    """Give the details in either file's header as they were written, or none if it cannot be read."""
    with suppress(AristotelianError), reading(path), safetensors.safe_open(path, "numpy") as file:
        return dict(json.loads(file.metadata()[HEADER])["details"])
    return {}


def header_digest(path: Path) -> str:
    """Identify a model file's content by its header alone, which holds a checksum of the rest."""
    with path.open("rb") as file:
        length = int.from_bytes(file.read(8), "little")  # As safetensors specifies.
        return hashlib.sha256(file.read(min(length, path.stat().st_size))).hexdigest()


def _load_examples(path: Path, model: Model, checksum: str) -> Examples:
    usual, incoming = examples_path(path), incoming_path(path)
    if peek(incoming).get("checksum") == checksum:
        with suppress(AristotelianError):  # Its writer may rename it at any moment.
            return _read_examples(incoming, model, checksum)
    if not usual.exists():
        raise AristotelianError(f"They are in {usual}, which is missing. Put it beside the model.")
    return _read_examples(usual, model, checksum)


def _read_examples(file: Path, model: Model, checksum: str) -> Examples:
    arrays, details = EXAMPLES.load_arrays(file, _EXAMPLES_CURE)
    if details.get("checksum") != checksum:
        raise AristotelianError(f"{file} is of another model, or of another state of this one. {_EXAMPLES_CURE}")
    with reading(file, _EXAMPLES_CURE):
        check_pair(model, examples := unpack_examples(arrays, details))
        return examples


def _pack(model: Model) -> tuple[Arrays, dict[str, Any]]:
    head, (fitted, method) = model.head, model.head.method.stored()
    arrays = {f"method/{name}": array for name, array in fitted.items()}
    arrays |= {"prototypes/centres": head.prototypes.centres, "prototypes/radii": head.prototypes.radii}
    return arrays, {
        "backbone": asdict(model.config),
        "classes": model.classes.tolist(),
        **model.counts._asdict(),
        "fit_method": model.fit_method.name,
        "method": method,
        "columns": [[*column, width] for column, width in model.widths.items()],
        "logit_scale": head.logit_scale,
        "calibrated": head.calibrated,
        "rule": head.rule and head.rule.stored(),
        "estimate": model.estimate and model.estimate._asdict(),
        "balanced_estimate": model.balanced_estimate and model.balanced_estimate._asdict(),
        "edited": model.edited,
    }


def _unpack(arrays: Arrays, details: dict[str, Any], device: str) -> Model:
    check_header(details)
    whole = isinstance(details["examples"], dict)
    method = FittedMethod.restore(with_prefix(arrays, "method/"), details["method"])
    prototypes = Prototypes(arrays["prototypes/centres"], arrays["prototypes/radii"], are_examples=whole)
    estimate, balanced = (details[name] and Estimate(**details[name]) for name in ("estimate", "balanced_estimate"))
    rule = details["rule"] and Rule.restore(details["rule"])
    model = Model(
        _config(details["backbone"]),
        find_fit_method(details["fit_method"]),
        np.array(details["classes"]),
        Counts(details["sizes"], details["lone"]),
        {(layer, pooling): width for layer, pooling, width in details["columns"]},
        CalibratedHead(method, prototypes, details["logit_scale"], details["calibrated"], rule),
        estimate,
        balanced,
        unpack_examples(with_prefix(arrays, "examples/"), details["examples"])
        if whole
        else Absent(details["examples"], "Load it with them."),
        details["edited"],
        device,
    )
    check_model(model, arrays)
    if whole:
        check_pair(model, model.examples)
    return model


def _config(stored: dict[str, Any]) -> BackboneConfig:
    ranges = tuple(Range(*each) for each in stored.get("ranges", ()))
    others = tuple(map(_config, stored.get("others", ())))
    return replace(BackboneConfig(**stored), ranges=ranges, others=others)
