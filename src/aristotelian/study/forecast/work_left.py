"""Estimate what a study still has to download, compute and store, before it starts."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from aristotelian.backbones.catalog import HUB, BackboneSpec
from aristotelian.backbones.cost import cost_of
from aristotelian.datasets.catalog import Dataset
from aristotelian.features.parts import stored_shards
from aristotelian.features.shards import sd_file, shards_of
from aristotelian.protocols.sampling.plan import Plan
from aristotelian.study.config import scope
from aristotelian.study.dag.graph import Graph
from aristotelian.study.dag.node import Node
from aristotelian.study.dag.status import Status

# The typical size of a dataset's archive, as a fraction of its uncompressed pixels.
_COMPRESSION = 0.8


@dataclass
class Forecast:
    """`passes` is an upper limit, since a CPU copies the rows that another feature set already has.

    `sd_passes` are those of them that only add the pooling `sd`. `scored_rows` are the features that scoring jobs read.
    """

    workdir: str = field(default="data/studies", compare=False)
    jobs: int = 0
    files: int = 0
    dataset_bytes: float = 0
    backbones: int = 0
    weight_bytes: float = 0
    passes: int = 0
    sd_passes: int = 0
    flops: float = 0
    scored_rows: int = 0
    image_bytes: float = 0
    feature_bytes: float = 0

    @property
    def disk_bytes(self) -> dict[str, float]:
        """The space needed in each folder, since each may be on its own disk. Weights go to the Hub's cache."""
        features = f"{self.workdir}/features"
        return {"data/raw": self.dataset_bytes, "data/images": self.image_bytes, features: self.feature_bytes}


def forecast(status: Status, nodes: Collection[Node]) -> Forecast:
    """Estimate the cost of running the jobs of `nodes`."""
    graph, size = status.graph, status.graph.study.image_size
    total = Forecast(graph.workdir, jobs=len(nodes))
    for node in nodes:
        if node.rule == "raw_file":
            total.files += 1
            total.dataset_bytes += download_bytes(graph, node)
        elif node.rule == "image_store":
            total.image_bytes += pixel_bytes(graph, node.wildcards["dataset"])
        elif node.rule == "weights" and node.settings["backbone"].weights == HUB:
            total.backbones += 1
            total.weight_bytes += cost_of(node.settings["backbone"], size).weight_bytes
        elif node.rule == "extract":
            (passes, for_sd), spec = _passes_left(status, node), node.settings["backbone"]
            total.passes += passes
            total.sd_passes += for_sd
            total.flops += passes * cost_of(spec, size).flops
            total.feature_bytes += passes * row_bytes(spec, size, node.settings["with_sd"])
            total.feature_bytes -= for_sd * row_bytes(spec, size, False)
        elif "plan" in node.inputs:
            total.scored_rows += drawn_passes(graph, node)
    return total


def drawn_passes(graph: Graph, node: Node) -> int:
    """Estimate the length of the plan that `node` reads."""
    drawn = graph.nodes[str(node.inputs["plan"])].settings
    dataset = graph.datasets[drawn["dataset"]]
    return expected_passes(dataset, drawn["experiment"], drawn["split"], drawn["sizes"], drawn.get("views", 1))


def expected_passes(dataset: Dataset, experiment: str, split: str, sizes: Mapping[str, Any], views: int) -> int:
    """Estimate the forward passes of a plan that is not drawn yet, assuming classes of equal size."""
    train, held_out, classes = dataset.images.train, getattr(dataset.images, split), getattr(dataset.classes, split)
    if experiment == "episodic":
        pool = min(held_out / classes, sizes["images_per_class"] or math.inf)

        def drawn(each: int) -> float:
            chance = min(1, sizes["ways"] / classes * each / pool)
            return classes * pool * (1 - (1 - chance) ** sizes["episodes"])

        plain, turned = drawn(sizes["shots"] + sizes["queries"]), drawn(sizes["shots"])
        return round(min(train, sizes["unlabelled"]) + plain + (views - 1) * turned)
    labelled, evaluated = sizes["labelled_per_class"] * classes, min(held_out, sizes["evaluated"] or held_out)
    if dataset.few_shot:
        return min(train, sizes["unlabelled"]) + min(held_out, labelled + evaluated)
    unlabelled = sizes["unlabelled"] if experiment == "sweep" else sizes["unlabelled_per_class"] * classes
    return min(train, max(unlabelled, labelled)) + evaluated


def pixel_bytes(graph: Graph, name: str) -> int:
    """Give the size of a dataset's image store. It is 0 for the user's own images, which are not copied."""
    dataset = graph.datasets[name]
    return sum(dataset.images) * (scope.resolution(graph.study, name) or 0) ** 2 * dataset.channels


def row_bytes(spec: BackboneSpec, image_size: int, with_sd: bool) -> int:
    """Give the size of one image's features. A backbone that has not run yet is taken to have two poolings."""
    size = cost_of(spec, image_size).feature_bytes
    return size + size // (len(spec.poolings) or 2) if with_sd else size


def download_bytes(graph: Graph, raw_file: Node) -> float:
    """Estimate a raw file's size, as its share of its dataset's pixels."""
    store = next(node for node in graph.nodes.values() if raw_file.path in node.inputs.get("raw", ()))
    return _COMPRESSION * pixel_bytes(graph, store.wildcards["dataset"]) / len(store.inputs["raw"])


def _passes_left(status: Status, node: Node) -> tuple[int, int]:
    """Count the forward passes of an extraction, and those of them that only add `sd` to a stored shard."""
    plan = status.graph.nodes[str(node.inputs["plan"])]
    length = len(Plan.load(Path(plan.path))) if status.is_done(plan) else drawn_passes(status.graph, node)
    stored = {} if status.is_forced(node) else stored_shards(Path(node.path).parent)
    shards = shards_of(length, node.settings["part"], node.settings["parts"])
    new = sum(len(rows) for name, rows in shards.items() if name not in stored)
    for_sd = sum(
        len(rows) for name, rows in shards.items() if name in stored and sd_file(Path(name)).name not in stored
    )
    return (new + for_sd, for_sd) if node.settings["with_sd"] else (new, 0)
