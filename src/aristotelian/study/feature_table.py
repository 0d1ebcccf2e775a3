"""A study's features for one dataset and backbone as one table, in which each row says which image it is."""

import os
import shlex
import warnings
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from aristotelian.backbones.versions import INT8_VERSION
from aristotelian.datasets.store import ImageStore
from aristotelian.errors import AristotelianError, unknown
from aristotelian.features.origin import check_same
from aristotelian.features.parts import finished_parts
from aristotelian.features.reader import FeatureSet
from aristotelian.features.shards import as_table, shards_of
from aristotelian.protocols.sampling.plan import Plan
from aristotelian.study.config import scope
from aristotelian.study.config.load import read_study
from aristotelian.study.config.packaged import WORKFLOW, study_file
from aristotelian.study.config.schema import Study
from aristotelian.study.dag.graph import Graph
from aristotelian.study.dag.raw_data import check_raw_data
from aristotelian.study.dag.records import index_copy
from aristotelian.study.dag.score_nodes import all_scores

if TYPE_CHECKING:
    import pandas as pd


def read_features(
    study: str | os.PathLike[str], dataset: str, backbone: str, *, layers: Sequence[str] | None = None
) -> "pd.DataFrame":
    """Read the features that a study has extracted in the current folder.

    `study` is a config file or the name of a packaged study. The frame has a row for each image and view, with the
    columns `name`, `label`, `split` and `view`, and then one for each layer and pooling, such as `block3.mean`. Its
    cells are float32 vectors, so `numpy.stack(frame["block3.mean"])` gives an (N, Z) matrix. `layers` defaults to all.
    """
    return pa.concat_tables(feature_tables(os.fspath(study), dataset, backbone, layers)).to_pandas()


def feature_tables(study: str, dataset: str, backbone: str, layers: Sequence[str] | None) -> Iterator[pa.Table]:
    """Yield the table a shard at a time. An image and view that several feature sets hold comes once."""
    graph = Graph(read_study(study_file(study)), WORKFLOW)
    sets, node = _extracted_sets(graph, study, dataset, backbone), graph.store(dataset)
    if not (index := next(filter(Path.exists, (Path(node.path), index_copy(graph.study, dataset, node.key))), None)):
        command = shlex.join(["aristotelian", "run", study, node.path])
        raise AristotelianError(f"The names and labels are in the image store of {dataset}. Make it first: {command}")
    store, seen, origin = ImageStore(index), np.empty(0, int), dict[str, object]()
    names = store.names()
    for parts, plan in sets:
        features = FeatureSet(parts, plan)
        origin = origin or {"data": store.checksums} | {key: features.origin[key] for key in ("revision", "precision")}
        check_same(parts[0], features.origin, origin)
        wanted = [layers] if isinstance(layers, str) else layers or features.layers
        columns = list(product(dict.fromkeys(wanted), features.poolings))
        new, seen = ~np.isin(plan.pictures, seen), np.union1d(seen, plan.pictures)
        for shard in shards_of(len(plan), 1, 1).values():
            if len(rows := np.array(shard)[new[shard]]):
                images = plan.images[rows]
                about = {"name": names[images], "label": store.labels[images], "split": store.splits[images]}
                vectors = as_table(features.columns(columns, rows))
                yield pa.table(
                    about | {"view": plan.views[rows]} | {name: vectors[name] for name in vectors.schema.names}
                )


def _extracted_sets(graph: Graph, study: str, dataset: str, backbone: str) -> list[tuple[list[Path], Plan]]:
    """List the parts and the plan of each finished feature set, and warn of the unfinished ones."""
    if dataset not in scope.datasets(graph.study):
        raise unknown("dataset of this study,", dataset, scope.datasets(graph.study))
    all_scores(graph)
    check_raw_data(graph, shlex.quote(study))
    if backbone not in (backbones := [name for each, name in graph.feature_sets if each == dataset]):
        raise unknown(f"backbone for {dataset},", backbone, backbones)
    sets, command = graph.feature_sets[dataset, backbone], shlex.join(["aristotelian", "run", study, "features"])
    done = _finished(sets)
    if not done and graph.study.precision == "int8" and (done := _earlier_int8(graph.study, dataset, backbone)):
        warnings.warn(f"An earlier release rounded these features. To extract them afresh: {command}", stacklevel=4)
    if not done:
        raise AristotelianError(f"This folder has no features of {backbone} on {dataset}. Extract them: {command}")
    if len(done) < len(sets):
        message = f"Only {len(done)} of {len(sets)} feature sets have been extracted. For the rest, run: {command}"
        warnings.warn(message, stacklevel=4)
    return done


def _finished(sets: Mapping[str, str]) -> list[tuple[list[Path], Plan]]:
    return [
        (parts, Plan.load(Path(plan)))
        for folder, plan in sets.items()
        if (parts := finished_parts(Path(folder), with_sd=False)) and Path(plan).exists()
    ]


def _earlier_int8(study: Study, dataset: str, backbone: str) -> list[tuple[list[Path], Plan]]:
    """List the finished feature sets of the latest earlier version of int8 that has any."""
    for version in reversed(range(1, INT8_VERSION)):
        graph = Graph(study, WORKFLOW)
        graph.int8_version = version
        all_scores(graph)
        if done := _finished(graph.feature_sets[dataset, backbone]):
            return done
    return []
