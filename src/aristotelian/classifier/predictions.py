"""The table that `predict` writes."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

import numpy as np

from aristotelian.classifier.csv_files import write_csv
from aristotelian.classifier.model.examples import Picture
from aristotelian.classifier.model.fitted import Model
from aristotelian.errors import AristotelianError
from aristotelian.locks import sole_writer


def write_predictions(model: Model, pictures: Iterable[Picture], top: int, path: Path) -> tuple[int, int]:
    """Write each picture's `top` likeliest labels as it is classified. Count the pictures, and the unfamiliar ones."""
    flags = Counter[bool]()

    def rows() -> Iterator[list[object]]:
        for name, probabilities, unfamiliar in model.predict(pictures):
            order = np.argsort(-probabilities, kind="stable")[:top]
            best, *others = zip(model.classes[order], probabilities[order].tolist(), strict=True)
            flags[unfamiliar] += 1
            yield [name, *best, unfamiliar, *chain(*others)]
        if not flags:
            raise AristotelianError("None of the images can be read.")

    ranks = range(2, min(top, len(model.classes)) + 1)
    runners_up = [f"{word}_{rank}" for rank in ranks for word in ("label", "confidence")]
    with sole_writer(path):
        write_csv(path, ["path", "label", "confidence", "unfamiliar", *runners_up], rows())
    return flags.total(), flags[True]
