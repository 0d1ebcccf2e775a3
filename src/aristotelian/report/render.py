"""Load a result's inputs, call its module's `render`, and write its files."""

from collections import defaultdict
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

import pandas as pd

from aristotelian.protocols.scores import load_origin, load_scores
from aristotelian.report.catalog import result_named
from aristotelian.report.copies import describe_copy
from aristotelian.report.inputs import POOL_COLUMNS, ReportInputs
from aristotelian.storage import SCORES, atomic
from aristotelian.study.config import scope
from aristotelian.study.config.quick import sampled_classes
from aristotelian.study.config.schema import Study


def write_result(
    outputs: Sequence[Path],
    published: Sequence[Path],
    scores: Sequence[Path] = (),
    results: Sequence[Path] = (),
    committed: Sequence[Path] = (),
    *,
    name: str,
    study: Study,
    pairs: Sequence[tuple[str, str, int | None, str, str]],
) -> None:
    """Render the result `name` to `outputs`.

    `pairs` gives the experiment, method, seed, dataset and backbone of each of `scores`, as an `Entry` has them.
    """
    frames, origins = defaultdict(list), []
    for (experiment, method, seed, dataset, backbone), path in zip(pairs, scores, strict=True):
        pair, origin = scope.Pair(dataset, backbone), load_origin(path)
        context = _context(scope.as_run(scope.with_seed(study, seed), experiment), experiment, pair)
        context |= {"copy": describe_copy(origin["data"])} | ({"entry": method} if method else {})
        frames[experiment].append(load_scores(path).assign(**pair._asdict(), **context).astype({"resolution": "Int64"}))
        origins.append({**pair._asdict(), "experiment": experiment, **origin})
    inputs = ReportInputs(
        name,
        study,
        {experiment: pd.concat(parts, ignore_index=True) for experiment, parts in frames.items()},
        pd.read_csv(published[0], dtype={"stage": "Int64"}),
        origins,
        {path.name: path for path in results},
        pd.concat(map(_committed_episodes, committed), ignore_index=True) if committed else None,
        pd.read_csv(published[1]) if result_named(name).cross_domain else None,
    )
    contents = import_module(f"aristotelian.report.{result_named(name).module}").render(inputs)
    for output in outputs:
        with atomic(output) as scratch:
            scratch.write_bytes(contents[output.suffix.removeprefix(".")])


def _committed_episodes(path: Path) -> pd.DataFrame:
    details = SCORES.load_table(path, [])[1]
    pool, copy = details["settings"].get("episodic.images_per_class"), describe_copy(details["origin"]["data"])
    dataset, backbone = path.parts[-3:-1]
    return load_scores(path).assign(dataset=dataset, backbone=backbone, images_per_class=pool, copy=copy)


def _context(study: Study, experiment: str, pair: scope.Pair) -> dict[str, Any]:
    """Give the settings behind a file of scores, to be added to it as columns."""
    group = scope.protocol_of(study, pair.dataset)
    protocol = None if experiment in ("sweep", "alignment") else scope.protocols(study)[group]
    sampled = sampled_classes(study, pair.dataset) if protocol else None
    return {
        **(dict(zip(POOL_COLUMNS, sampled, strict=True)) if sampled else {}),
        "study": study.name,
        "selection": "fixed" if protocol and protocol.layer else study.selection,
        "seed": study.seed,
        "split": protocol.split if protocol else study.selection,
        "group": group,
        "pooling": study.pooling,
        "image_size": study.image_size,
        "resolution": scope.resolution(study, pair.dataset),
        "weights": scope.backbone_spec(study, pair.backbone).weights_kind,
    } | (protocol or study.sweep).model_dump(include={"n_neighbors", "lda", "ways", "views", "images_per_class"})
