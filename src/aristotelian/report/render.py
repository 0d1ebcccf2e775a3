"""Gather a result's scores, and write what its module makes of them."""

from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

import pandas as pd

from aristotelian.config import scope
from aristotelian.config.schema import Study
from aristotelian.protocols.scores import load_scores
from aristotelian.report.material import Material
from aristotelian.storage import atomic


def write_result(
    outputs: Sequence[Path],
    scores: Sequence[Path],
    published: Path,
    *,
    name: str,
    module: str,
    role: str,
    study: Study,
    pairs: Sequence[scope.Pair],
) -> None:
    protocol = scope.protocols(study).get(role)
    context = {
        "study": study.name,
        "selection": "fixed" if protocol and protocol.layer else study.selection,
        "split": protocol.split if protocol else study.selection,
        "pooling": study.pooling,
        "image_size": study.image_size,
    }
    frames = [
        load_scores(path).assign(**pair._asdict(), **context, resolution=scope.resolution(study, pair.dataset))
        for pair, path in zip(pairs, scores, strict=True)
    ]
    figures = pd.read_csv(published, dtype={"stage": "Int64"})
    contents = import_module(module).render(Material(name, study, pd.concat(frames, ignore_index=True), figures))
    for output in outputs:
        with atomic(output) as scratch:
            scratch.write_bytes(contents[output.suffix.removeprefix(".")])
