"""`aristotelian predict`."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

import numpy as np

from aristotelian.classifier.csv_files import write_csv
from aristotelian.classifier.model.file import load_model
from aristotelian.classifier.outputs import weight_files, writable
from aristotelian.commands.classifier.reading import count_photos, pictures_of
from aristotelian.errors import AristotelianError
from aristotelian.images.files import photos_at
from aristotelian.locks import sole_writer
from aristotelian.progress import progress


def main(
    model: Path, weights: str | None, device: str, images: Sequence[Path], top: int, output: Path, skip_unreadable: bool
) -> None:
    if top < 1:
        raise AristotelianError(f"--top is {top}. Give it 1 or more.")
    fitted = load_model(model, device, weights)
    output = writable(output, chain([model], weight_files(fitted.config.weights), photos_at(images)))
    total = count_photos(images)
    paths = progress(((path, None) for path in photos_at(images)), "Predicting", total=total, unit=" images")
    flags = Counter[bool]()

    def rows() -> Iterator[list[object]]:
        for name, probabilities, unfamiliar in fitted.predict(pictures_of(paths, fitted.config, skip_unreadable)):
            order = np.argsort(-probabilities, kind="stable")[:top]
            best, *others = zip(fitted.classes[order], probabilities[order].tolist(), strict=True)
            flags[unfamiliar] += 1
            yield [name, *best, unfamiliar, *chain(*others)]
        if not flags:
            raise AristotelianError("None of the images can be read.")

    ranks = range(2, min(top, len(fitted.classes)) + 1)
    runners_up = [f"{word}_{rank}" for rank in ranks for word in ("label", "confidence")]
    with sole_writer(output):
        write_csv(output, ["path", "label", "confidence", "unfamiliar", *runners_up], rows())
    print(f"Wrote {output}. Images: {flags.total():,}. Unlike every example: {flags[True]:,}.")
