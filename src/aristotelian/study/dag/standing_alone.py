"""Keep what a study's features need in a folder with no images or weights, and refuse work that needs those."""

import shutil
from pathlib import Path

from aristotelian.errors import AristotelianError
from aristotelian.storage import atomic, file_digest, is_intact
from aristotelian.study.config import scope
from aristotelian.study.dag.graph import Graph
from aristotelian.study.dag.node import Node
from aristotelian.study.dag.records import index_copy, record_images, record_weights


def keep_records(graph: Graph) -> None:
    """Copy the index of each image store that is here, and record the user's own images and weights."""
    study = graph.study
    for dataset in scope.datasets(study):
        store = graph.store(dataset)
        index, copy, source = Path(store.path), index_copy(study, dataset, store.key), graph.sources[store.path]
        if index.exists() and is_intact(index) and not (copy.exists() and file_digest(copy) == file_digest(index)):
            with atomic(copy) as scratch:
                shutil.copyfile(index, scratch)
        if copy.exists() and not source.absent:
            record_images(study, dataset, source, store.key)
    for backbone in scope.all_backbones(study):
        receipt = graph.weights(backbone).path
        if Path(receipt).exists() and not graph.sources[receipt].absent:
            record_weights(study, backbone, graph.sources[receipt])


def describe_absent(graph: Graph) -> list[str]:
    """Give a sentence for each of the user's datasets and weights that is known only from its record."""
    return [
        f"This folder lacks {source.absent}, so the stored features stand in."
        for source in graph.sources.values()
        if source.absent
    ]


def check_can_run(graph: Graph, node: Node) -> None:
    """Raise if a node's job would have to read images or weights that are not here."""
    for each in (node, *(graph.upstream(node) if node.rule in ("extract", "given") else ())):
        if each.path in graph.sources and (absent := graph.sources[each.path].absent):
            raise AristotelianError(
                f"The study needs features that this folder does not have, and it lacks {absent} to make them. Run "
                "`dvc pull`, or put those files there, or undo the change that asks for more: a seed, a backbone, "
                "other sizes, validation data, what a method is given, or a method that reads the pooling sd."
            )
