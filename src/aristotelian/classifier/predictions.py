"""The table that `predict` writes. Nothing here imports torch, so that an exported model starts quickly."""

import json
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np

from aristotelian.classifier.csv_files import write_csv
from aristotelian.classifier.inputs.pictures import (
    ImageInput,
    Picture,
    Preparation,
    UnreadableImages,
    pictures_or_faults,
)
from aristotelian.classifier.inputs.sources import as_images, files_among, find_images
from aristotelian.classifier.outputs import writable
from aristotelian.errors import AristotelianError
from aristotelian.images.labels.listing import Listing
from aristotelian.locks import sole_writer
from aristotelian.progress import progress

_BATCH = 32


class Prediction(NamedTuple):
    """An image's probabilities, and the number of the class that is its label, even if it is `abstained` on."""

    name: str
    probabilities: np.ndarray
    unfamiliar: bool
    winner: int
    abstained: bool


class Predictor(Protocol):
    """A model or its ONNX file. Unless it is `calibrated`, its probabilities are not shown."""

    classes: np.ndarray

    @property
    def preparation(self) -> Preparation: ...

    @property
    def calibrated(self) -> bool: ...

    @property
    def abstains(self) -> bool: ...

    def predict(self, pictures: Iterable[Picture]) -> Iterator[Prediction]: ...


class Layout(NamedTuple):
    """How many of an image's labels to give, and whether to give all its `probabilities`."""

    top: int = 1
    probabilities: bool = False


class Tally(NamedTuple):
    """Numbers of images. `abstained` is None if the model cannot abstain."""

    classified: int
    unfamiliar: int
    abstained: int | None


def write_predictions(
    model: Predictor,
    images: Iterable[ImageInput],
    output: Path,
    inputs: Iterable[Path],
    layout: Layout,
    how_to_skip: str | None,
    warn: Callable[[Iterable[str]], None],
) -> Tally:
    """Write a row for each image, searching any folders. The output may be none of the images or other `inputs`.

    Unreadable images are an error once the file is written, unless there is no need to say `how_to_skip` them.
    """
    if layout.top < 1:
        raise AristotelianError(f"--top is {layout.top}. Give it 1 or more.")
    places, listing = list(as_images(images)), Listing(Path())
    file = writable(output, chain(files_among(find_images(places)), inputs), "predictions")
    total = sum(1 for _ in find_images(places, listing))
    warn(listing.notes)
    found = progress(find_images(places), "Predicting", total=total, unit=" images")
    tally, unreadable = _write_rows(model, found, layout, file)
    if unreadable and (how_to_skip or not tally.classified):
        cure = f" To accept that, {how_to_skip}." if tally.classified else ""
        raise AristotelianError(
            f"{UnreadableImages(unreadable)}\n{file} has a row for every image, and no label for those.{cure}"
        )
    warn(f"Skipped {fault}" for fault in unreadable)
    return tally


def _write_rows(model: Predictor, images: Iterable[ImageInput], layout: Layout, path: Path) -> tuple[Tally, list[str]]:
    """Write the table, in which an unreadable image has its reason in `error`. Give those faults too."""
    header, counts, unreadable = _header(model, layout), Counter[str](), []
    # The rows wait on disk, because the header has `error` only if one of them needs it.
    with tempfile.TemporaryFile("w+") as waiting:
        for name, outcome in _outcomes(model, images):
            if isinstance(outcome, Prediction):
                counts.update(classified=1, unfamiliar=int(outcome.unfamiliar), abstained=int(outcome.abstained))
                row = [name, *_cells(model, outcome, layout), ""]
            else:
                unreadable.append(f"{name}: {outcome}")
                row = [name, *[""] * (len(header) - 1), outcome]
            print(json.dumps(row), file=waiting)
        header += ["error"] * bool(unreadable)
        waiting.seek(0)
        with sole_writer(path):
            write_csv(path, header, (json.loads(line)[: len(header)] for line in waiting))
    return Tally(
        counts["classified"], counts["unfamiliar"], counts["abstained"] if model.abstains else None
    ), unreadable


def _outcomes(model: Predictor, images: Iterable[ImageInput]) -> Iterator[tuple[str, Prediction | str]]:
    """Yield each image's name, in order, with its prediction or the reason why it cannot be read."""
    pictures = pictures_or_faults(images, model.preparation)
    while batch := list(islice(pictures, _BATCH)):
        predictions = model.predict(each for each in batch if isinstance(each, Picture))
        yield from ((each.name, next(predictions)) if isinstance(each, Picture) else each for each in batch)


def _header(model: Predictor, layout: Layout) -> list[str]:
    ranks = range(2, min(layout.top, len(model.classes)) + 1)
    runners_up = [f"{word}_{rank}" for rank in ranks for word in ("label", "confidence")]
    each_class = [f"probability_{label}" for label in model.classes.tolist() if layout.probabilities]
    return ["path", "label", "confidence", "unfamiliar", *["abstained"] * model.abstains, *runners_up, *each_class]


def _cells(model: Predictor, prediction: Prediction, layout: Layout) -> list[Any]:
    ranked = np.argsort(-prediction.probabilities, kind="stable")
    order = np.r_[prediction.winner, ranked[ranked != prediction.winner]][: layout.top]
    shown = prediction.probabilities if model.calibrated else np.full(len(ranked), np.nan)
    best, *others = zip(model.classes[order].tolist(), shown[order].tolist(), strict=True)
    # Three decimals would make most of many classes' probabilities zero.
    each_class = [f"{each:.4g}" if model.calibrated else "" for each in shown if layout.probabilities]
    return [*best, prediction.unfamiliar, *[prediction.abstained] * model.abstains, *chain(*others), *each_class]
