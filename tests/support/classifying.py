"""The classes of the command tests' model, and shorthands for fitting, changing and running it."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx
import safetensors.numpy
from sklearn.metrics.pairwise import cosine_similarity

from aristotelian.classifier.model.file import load_model, save_model
from aristotelian.classifier.model.prototypes import Prototypes, example_directions
from aristotelian.method.fitted import FittedMethod
from aristotelian.method.selection.search import other_candidates
from support.commands import run
from support.reviewing import SMALL, rows

CLASSES = {"=塔 <b>$x^$": "china", "007": "flower"}
TOWER, FLOWER = CLASSES
_, SIZE = SMALL


def fit(source, model="my.model", *options):
    return ("fit", source, "-o", model, *SMALL, *options)


def predicted(*images):
    run("predict", "my.model", *images)
    return rows("predictions.csv")


def use(spec):
    model = load_model(Path("search.model"))
    labels = np.searchsorted(model.classes, model.examples.labels)
    head = replace(model.head, method=FittedMethod.fit(spec, model.examples.features, labels), logit_scale=8.0)
    found = Prototypes.fit(example_directions(spec.columns, model.examples.features), labels, np.arange(len(labels)))
    save_model(replace(model, head=replace(head, prototypes=found)), Path("my.model"))


def holds_any(path, vectors):
    """Say whether a row or column of any array in a model or an ONNX file points the way that one of `vectors` does."""
    if path.suffix == ".onnx":
        arrays = map(onnx.numpy_helper.to_array, onnx.load(path).graph.initializer)
    else:
        arrays = safetensors.numpy.load_file(path).values()
    sides = (side for array in arrays if array.dtype.kind == "f" and array.ndim for side in (array, array.T))
    rows = [side.reshape(-1, side.shape[-1]) for side in sides if side.shape[-1] == vectors.shape[1]]
    return cosine_similarity(np.concatenate(rows), vectors).max() > 0.9999


def candidate(words, *columns):
    return next(spec for spec in other_candidates(columns, columns[0], 1) if words in spec.name)
