"""Estimate what a study still has to download, compute and store, before it starts."""

from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from aristotelian.backbones.catalog import HUB, BackboneSpec
from aristotelian.backbones.cost import cost_of, int8_share
from aristotelian.features.parts import stored_shards
from aristotelian.features.shards import sd_file, shards_of
from aristotelian.protocols.sampling.plan import Plan
from aristotelian.study.dag.node import Node
from aristotelian.study.dag.status import Status
from aristotelian.study.forecast.resources import memory_bytes
from aristotelian.study.forecast.sizes import download_bytes, drawn_passes, given_passes, pixel_bytes, row_bytes


@dataclass
class Forecast:
    """`passes` is an upper limit, since a CPU copies the rows that another feature set already has.

    `sd_passes` are those of them that only add the pooling `sd`. `scored_rows` are the features that scoring jobs read.
    `int8_flops` are those of the `flops` that can run in int8.
    `memory_bytes` is the need of the largest job. `may_be_quicker` says that `quick: true` would save passes.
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
    int8_flops: float = 0
    has_cnn: bool = False
    scored_rows: int = 0
    image_bytes: float = 0
    feature_bytes: float = 0
    memory_bytes: float = 0
    may_be_quicker: bool = False

    def add_flops(self, passes: int, spec: BackboneSpec, image_size: int) -> None:
        self.flops += (flops := passes * cost_of(spec, image_size).flops)
        self.int8_flops += flops * int8_share(spec)
        self.has_cnn |= spec.is_cnn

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
        total.memory_bytes = max(total.memory_bytes, memory_bytes(graph, node))
        if node.rule == "raw_file":
            total.files += 1
            total.dataset_bytes += download_bytes(node)
        elif node.rule == "image_store":
            total.image_bytes += pixel_bytes(graph, node.wildcards["dataset"])
        elif node.rule == "weights" and node.settings["backbone"].weights == HUB:
            total.backbones += 1
            total.weight_bytes += cost_of(node.settings["backbone"], size).weight_bytes
        elif node.rule == "extract":
            (passes, for_sd), spec = _passes_left(status, node), node.settings["backbone"]
            total.passes += passes
            total.sd_passes += for_sd
            total.may_be_quicker |= node.wildcards["experiment"] == "episodic" and not graph.study.quick
            total.add_flops(passes, spec, size)
            total.feature_bytes += passes * row_bytes(spec, size, node.settings["with_sd"])
            total.feature_bytes -= for_sd * row_bytes(spec, size, False)
        elif node.rule == "given":
            total.passes += given_passes(node)
            total.add_flops(given_passes(node), node.settings["backbone"], size)
        elif "plan" in node.inputs:
            total.scored_rows += drawn_passes(graph, node)
    return total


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
