"""List a study's files of scores, and the settings that each depends on."""

import re
from pathlib import Path
from typing import Any, NamedTuple

from aristotelian.backbones.catalog import as_folder
from aristotelian.study.config import scope
from aristotelian.study.config.method_entries import by_identifier
from aristotelian.study.config.schema import Study
from aristotelian.study.config.scope import Pair
from aristotelian.study.dag.graph import Graph
from aristotelian.study.dag.node import Node
from aristotelian.study.dag.score_nodes import score_node


class Entry(NamedTuple):
    """Identifies one file of scores.

    `method` is the identifier of an entry of `comparison.methods`, in the experiment `methods`. `seed` is one of the
    study's `seeds`, if it has any.
    """

    experiment: str
    pair: Pair
    method: str = ""
    seed: int | None = None

    @property
    def sweep(self) -> "Entry":
        """The sweep that the entry's layers are chosen by."""
        return Entry("sweep", self.pair, seed=self.seed)

    @property
    def path(self) -> Path:
        """The file's path, relative to the study's folder of committed scores."""
        name = "method-" + re.sub(r"[^\w.-]", "--", self.method) if self.method else self.experiment
        folder = Path(self.pair.dataset, as_folder(self.pair.backbone), "" if self.seed is None else f"seed{self.seed}")
        return folder / f"{name}.parquet"


def entries_of(study: Study, experiment: str, pair: Pair) -> list[Entry]:
    methods = list(by_identifier(study)) if experiment == "methods" else [""]
    return [Entry(experiment, pair, method, seed) for seed in scope.seeds(study, experiment) for method in methods]


def all_entries(study: Study) -> list[Entry]:
    return [entry for experiment, pair in scope.all_pairs(study) for entry in entries_of(study, experiment, pair)]


def piece_of(study: Study, experiment: str, dataset: str) -> str:
    """Name the piece that an experiment's scores belong to, such as `fc100/sweep` or `fc100/episodic`."""
    return f"{dataset}/{'sweep' if experiment in ('sweep', 'alignment') else scope.protocol_of(study, dataset)}"


def node_of(graph: Graph, entry: Entry) -> Node:
    method = by_identifier(graph.study)[entry.method] if entry.method else None
    return score_node(graph, entry.experiment, entry.pair, method, entry.seed)


def settings_of(graph: Graph, entry: Entry) -> dict[str, Any]:
    """Give the config values that an entry's scores depend on: those that its node or any node behind it has read."""

    def read_by(node: Node) -> dict[str, Any]:
        return {key: value for each in graph.upstream(node) for key, value in read_by(each).items()} | dict(node.config)

    return read_by(node_of(graph, entry))
