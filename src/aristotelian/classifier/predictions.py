"""The table that `predict` writes."""

import json
import tempfile
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from aristotelian.classifier.csv_files import write_csv
from aristotelian.classifier.inputs.pictures import ImageInput, name_of, read_pixels
from aristotelian.classifier.model.examples import Picture
from aristotelian.classifier.model.fitted import Model, Prediction
from aristotelian.images.decoding.bit_depth import Scale, Unreadable
from aristotelian.locks import sole_writer

_BATCH = 32


class Tally(NamedTuple):
    """The numbers of `classified` and of `unfamiliar` images, and each `unreadable` one with its fault."""

    classified: int
    unfamiliar: int
    unreadable: list[str]


def write_predictions(model: Model, images: Iterable[ImageInput], top: int, path: Path) -> Tally:
    """Write a row for each image, with its `top` likeliest labels. An unreadable one has its reason in `error`."""
    ranks = range(2, min(top, len(model.classes)) + 1)
    runners_up = [f"{word}_{rank}" for rank in ranks for word in ("label", "confidence")]
    header, flags, unreadable = ["path", "label", "confidence", "unfamiliar", *runners_up], [0, 0], []
    # The rows wait on disk, because the header has `error` only if one of them needs it.
    with tempfile.TemporaryFile("w+") as waiting:
        for name, outcome in _outcomes(model, images):
            if isinstance(outcome, Prediction):
                flags[outcome.unfamiliar] += 1
                row = [name, *_cells(model, outcome, top), ""]
            else:
                unreadable.append(f"{name}: {outcome}")
                row = [name, *[""] * (len(header) - 1), outcome]
            print(json.dumps(row), file=waiting)
        header += ["error"] * bool(unreadable)
        waiting.seek(0)
        with sole_writer(path):
            write_csv(path, header, (json.loads(line)[: len(header)] for line in waiting))
    return Tally(sum(flags), flags[True], unreadable)


def _outcomes(model: Model, images: Iterable[ImageInput]) -> Iterator[tuple[str, Prediction | str]]:
    """Yield each image's name, in order, with its prediction or the reason why it cannot be read."""
    pictures = (_read(model, image, number) for number, image in enumerate(images))
    while batch := list(islice(pictures, _BATCH)):
        predictions = model.predict(each for each in batch if isinstance(each, Picture))
        yield from ((each.name, next(predictions)) if isinstance(each, Picture) else each for each in batch)


def _read(model: Model, image: ImageInput, number: int) -> Picture | tuple[str, str]:
    try:
        return Picture(name_of(image, number), read_pixels(image, model.config, Scale(model.config.ranges)))
    except Unreadable as reason:
        return name_of(image, number), str(reason)


def _cells(model: Model, prediction: Prediction, top: int) -> list[Any]:
    order = np.argsort(-prediction.probabilities, kind="stable")[:top]
    confidences = model.head.confidences(prediction.probabilities[order])
    best, *others = zip(model.classes[order].tolist(), confidences.tolist(), strict=True)
    return [*best, prediction.unfamiliar, *chain(*others)]
