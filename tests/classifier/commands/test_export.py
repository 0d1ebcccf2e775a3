"""`export`."""

import json
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
from support.classifying import SIZE, candidate, holds_any, use
from support.commands import run
from support.pictures import crops

from aristotelian import ImageClassifier
from aristotelian.classifier.inputs.resizing import to_square
from aristotelian.classifier.model.file import load_model
from aristotelian.method.selection.search import ridge


@pytest.mark.parametrize(
    "spec",
    [
        ridge({("block1", "mean"): 384, ("block2", "cls"): 384}),
        candidate("kernel", ("block1", "mean"), ("block1", "cls")),
        candidate("Stage 3 with the mahalanobis", ("block1", "mean")),
        candidate("Stage 1 with the cosine", ("block1", "cls")),
    ],
    ids=lambda spec: spec.name,
)
def test_the_export_is_trimmed_and_predicts_as_we_do(spec):
    use(spec)
    run("export", "my.model")
    images = [image for kind in ("china", "flower", "digit") for image in crops(kind, 3, seed=7)]
    session, ours = onnxruntime.InferenceSession("model.onnx"), ImageClassifier.load("my.model")
    probabilities, unfamiliar = session.run(
        None, {"pixels": np.stack([to_square(image, SIZE, "stretch") for image in images])}
    )
    assert probabilities == pytest.approx(ours.predict_proba(images), abs=1e-4)
    assert unfamiliar.tolist() == ours.unfamiliar(images).tolist()
    assert session.run(None, {"pixels": to_square(images[0], SIZE, "stretch")[None]})[0] == pytest.approx(
        probabilities[:1], abs=1e-4
    )
    assert json.loads(session.get_modelmeta().custom_metadata_map["classes"]) == ours.classes_.tolist()
    assert json.loads(session.get_modelmeta().custom_metadata_map["resize"]) == "stretch"
    assert Path("model.onnx").stat().st_size < 17e6
    onnx.checker.check_model("model.onnx")


def test_the_default_method_is_exported_whole_and_with_no_example():
    features = load_model(Path("my.model")).examples.features["norm", "cls"][:, 0]
    Path("my.model.examples").unlink()
    ImageClassifier.load("my.model").export("model.onnx")
    assert not holds_any(Path("model.onnx"), features)
    images = [image for kind in ("china", "flower", "digit") for image in crops(kind, 2, seed=7)]
    pixels, ours = np.stack([to_square(image, SIZE, "stretch") for image in images]), ImageClassifier.load("my.model")
    probabilities, unfamiliar = onnxruntime.InferenceSession("model.onnx").run(None, {"pixels": pixels})
    assert probabilities == pytest.approx(ours.predict_proba(images), abs=1e-4)
    assert unfamiliar.tolist() == ours.unfamiliar(images).tolist()
