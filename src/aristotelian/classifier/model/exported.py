"""Run a model's ONNX file, without torch."""

import json
from collections.abc import Iterable, Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from aristotelian.classifier.inputs.pictures import Picture, Preparation
from aristotelian.classifier.output_kinds import is_kind
from aristotelian.classifier.predictions import Prediction
from aristotelian.errors import AristotelianError
from aristotelian.images.decoding.bit_depth import Range
from aristotelian.storage import damaged

_CURE = "Name a file that `aristotelian export` wrote, or export the model again."
# What holds for the files of release 0.1.0, whose metadata has none of these.
_FIRST: dict[str, Any] = {"ranges": [], "decoding": 1, "calibrated": True, "abstains": False}
_KEYS = ("classes", "image_size", "resize", *_FIRST)


def is_exported(path: Path) -> bool:
    """Say whether a file is meant as an ONNX file, by its content or else by its name."""
    return not is_kind(path, "model") and (path.suffix.lower() == ".onnx" or is_kind(path, "onnx"))


class ExportedModel:
    """A `Predictor` that runs in ONNX Runtime, on the CPU."""

    def __init__(self, path: Path) -> None:
        if not find_spec("onnxruntime"):
            raise AristotelianError(f"Running {path} needs ONNX Runtime. Install it: pip install onnxruntime")
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        try:
            self._session = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])
            metadata = self._session.get_modelmeta().custom_metadata_map
            about = _FIRST | {name: json.loads(text) for name, text in metadata.items() if name in _KEYS}
            ranges = tuple(Range(*each) for each in about["ranges"])
            self.preparation = Preparation(about["image_size"], about["resize"], ranges, about["decoding"])
            self.classes = np.array(about["classes"])
        except Exception as error:  # ONNX Runtime's errors share no other class.
            raise damaged(path, error, _CURE) from error
        self.calibrated, self.abstains = bool(about["calibrated"]), bool(about["abstains"])

    def predict(self, pictures: Iterable[Picture]) -> Iterator[Prediction]:
        """Classify the pictures one at a time, which on a CPU is no slower than in batches."""
        for name, pixels in pictures:
            probabilities, unfamiliar, *decision = (
                each[0] for each in self._session.run(None, {"pixels": pixels[None]})
            )
            winner, abstained = decision or (probabilities.argmax(), False)
            yield Prediction(name, probabilities, bool(unfamiliar), int(winner), bool(abstained))
