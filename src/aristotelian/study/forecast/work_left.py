"""Estimate what a study still has to download, compute and store, before it starts."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from aristotelian.backbones.catalog import HUB, BackboneSpec
from aristotelian.backbones.cost import USUAL_LAYERS, cost_of
from aristotelian.datasets.catalog import Dataset
from aristotelian.features.shards import sd_file, shards_of
from aristotelian.protocols.sampling.plan import Plan
from aristotelian.study.config import scope
from aristotelian.study.dag.graph import Graph, Node
from aristotelian.study.dag.score_nodes import runs_users_code
from aristotelian.study.dag.steps import STEPS
from aristotelian.study.jobs.workers import can_fork

# The typical size of a dataset's archive, as a fraction of its uncompressed pixels.
_COMPRESSION = 0.8
_SECONDS_PER_RESULT = 0.7
# What a job takes to import its libraries if it is not forked, and to make a backbone's int8 graph.
_IMPORTING_SECONDS = 4
_QUANTISING_SECONDS = 30
_USUAL_WIDTH = 768


@dataclass
class Forecast:
    workdir: str = field(default="data/studies", compare=False)
    files: int = 0
    dataset_bytes: float = 0
    backbones: int = 0
    weight_bytes: float = 0
    passes: int = 0
    sd_passes: int = 0
    """The part of `passes` that only adds the pooling `sd` to features that were stored without it."""
    flops: float = 0
    reused_flops: float = 0
    """The part of `flops` that a CPU run saves by copying features from another feature set."""
    flops_over_width: float = 0
    """The sum of each backbone's `flops` divided by its width, with which the work between the products grows."""
    image_bytes: float = 0
    feature_bytes: float = 0
    scoring_seconds: float = 0

    @property
    def disk_bytes(self) -> dict[str, float]:
        """The space needed in each folder, since each may be on its own disk. Weights go to the Hub's cache."""
        features = f"{self.workdir}/features"
        return {"data/raw": self.dataset_bytes, "data/images": self.image_bytes, features: self.feature_bytes}


def missing(graph: Graph, targets: Iterable[str]) -> set[str]:
    """Find the files that must be made to reach `targets`. The inputs of an existing file are not needed."""
    found, waiting = set(), list(targets)
    while waiting:
        path = waiting.pop()
        if path not in found and not Path(path).exists():
            found.add(path)
            for value in graph.nodes[path].inputs.values() if path in graph.nodes else ():
                waiting += [value] if isinstance(value, str) else value
    return found


def forecast(graph: Graph, paths: set[str], results: int = 0) -> Forecast:
    """Estimate the cost of making `paths`, and of rendering so many `results`."""
    study, forking = graph.study, can_fork()
    # A result does not import torch, which is most of the time.
    rendering = _SECONDS_PER_RESULT + (0 if forking else _IMPORTING_SECONDS / 4)
    total = Forecast(graph.workdir, scoring_seconds=results * rendering)
    downloads: dict[str, float] = {}
    for node in graph.nodes.values():
        if node.path in paths:
            total.scoring_seconds += _seconds_on_one_core(graph, node)
            if not forking or runs_users_code(node.settings):
                total.scoring_seconds += _IMPORTING_SECONDS
        if node.step == "store":
            raw, size = node.inputs["raw"], pixel_bytes(graph, node.settings["dataset"])
            downloads |= {path: _COMPRESSION * size / len(raw) for path in raw if path in paths}
            if node.path in paths:
                total.image_bytes += size
        elif node.path not in paths:
            continue
        elif node.step == "weights" and node.settings["backbone"].weights == HUB:
            total.backbones += 1
            total.weight_bytes += cost_of(node.settings["backbone"], study.image_size).weight_bytes
        elif node.step in ("features", "sd"):
            spec = node.settings["backbone"]
            passes, cost = _passes_left(graph, node, paths), cost_of(spec, study.image_size)
            total.passes += passes
            if study.precision == "int8":
                total.scoring_seconds += _QUANTISING_SECONDS
            total.flops += passes * cost.flops
            total.flops_over_width += passes * cost.flops / (spec.width or _USUAL_WIDTH)
            total.reused_flops += passes * cost.flops * _reused_share(graph, node, paths)
            total.feature_bytes += passes * row_bytes(spec, study.image_size, "with_sd" in node.settings)
            if node.step == "sd":
                total.sd_passes += passes
                total.feature_bytes -= passes * cost.feature_bytes
    total.files, total.dataset_bytes = len(downloads), sum(downloads.values())
    return total


def _seconds_on_one_core(graph: Graph, node: Node) -> float:
    step = STEPS[node.step]
    if step.stage != "scores" or "plan" not in node.inputs:
        return step.seconds
    spec = scope.backbone_spec(graph.study, node.wildcards["backbone"])
    layers = len(spec.layers) or USUAL_LAYERS
    # Episodes usually score three stages, and at every layer only one.
    repeats = (layers if node.step == "sweep" else layers / 3) if visits_every_layer(node) else 1
    rows = drawn_passes(graph, graph.nodes[str(node.inputs["plan"])])
    return step.seconds * repeats * rows / 1000 * min(max(spec.width or _USUAL_WIDTH, 512), 1024) / 1024


def visits_every_layer(node: Node) -> bool:
    return node.step == "sweep" or (node.step == "episodic" and "encoders" not in node.inputs)


def drawn_passes(graph: Graph, plan: Node) -> int:
    drawn = plan.settings
    dataset = graph.datasets[drawn["dataset"]]
    return expected_passes(dataset, drawn["role"], drawn["split"], drawn["sizes"], drawn.get("views", 1))


def expected_passes(dataset: Dataset, role: str, split: str, sizes: Mapping[str, Any], views: int) -> int:
    """Estimate the forward passes of a plan that is not drawn yet, assuming classes of equal size."""
    train, held_out, classes = dataset.images.train, getattr(dataset.images, split), getattr(dataset.classes, split)
    if role == "episodic":
        pool = min(held_out / classes, sizes["images_per_class"] or math.inf)

        def drawn(each: int) -> float:
            chance = min(1, sizes["ways"] / classes * each / pool)
            return classes * pool * (1 - (1 - chance) ** sizes["episodes"])

        plain, turned = drawn(sizes["shots"] + sizes["queries"]), drawn(sizes["shots"])
        return round(min(train, sizes["unlabelled"]) + plain + (views - 1) * turned)
    labelled, evaluated = sizes["labelled_per_class"] * classes, min(held_out, sizes["evaluated"] or held_out)
    if dataset.few_shot:
        return min(train, sizes["unlabelled"]) + min(held_out, labelled + evaluated)
    unlabelled = sizes["unlabelled"] if role == "sweep" else sizes["unlabelled_per_class"] * classes
    return min(train, max(unlabelled, labelled)) + evaluated


def pixel_bytes(graph: Graph, name: str) -> int:
    """Give the size of a dataset's image store. It is 0 for the user's own images, which are not copied."""
    dataset = graph.datasets[name]
    return sum(dataset.images) * (scope.resolution(graph.study, name) or 0) ** 2 * dataset.channels


def row_bytes(spec: BackboneSpec, image_size: int, with_sd: bool) -> int:
    """Give the size of one image's features. A backbone that has not run yet is taken to have two poolings."""
    size = cost_of(spec, image_size).feature_bytes
    return size + size // (len(spec.poolings) or 2) if with_sd else size


def _reused_share(graph: Graph, node: Node, paths: set[str]) -> float:
    """Estimate the fraction of a feature set that can be copied from sets that exist or are extracted earlier.

    A role draws the same training images for both splits, and two roles draw theirs independently.
    """
    dataset, own = graph.datasets[node.wildcards["dataset"]], graph.nodes[str(node.inputs["plan"])]
    sets = [
        (Path(folder, Path(node.path).name), graph.nodes[plan]) for folder, plan in node.settings["reusable"].items()
    ]
    position = [plan.path for _, plan in sets].index(own.path)

    def stored(part: Path) -> bool:
        return part.exists() and ("with_sd" not in node.settings or any(part.parent.glob(sd_file(Path("*")).name)))

    others = [
        plan for at, (part, plan) in enumerate(sets) if (at < position and part.as_posix() in paths) or stored(part)
    ]

    def parts(plan: Node) -> tuple[int, int]:
        """Split a plan's forward passes into those on training images and those on held-out images."""
        sizes, split = plan.settings["sizes"], plan.settings["split"]
        if dataset.few_shot:
            train = min(dataset.images.train, sizes["unlabelled"])
            return train, drawn_passes(graph, plan) - train
        held_out = min(getattr(dataset.images, split), sizes["evaluated"] or math.inf)
        return drawn_passes(graph, plan) - int(held_out), int(held_out)

    train, held_out = map(float, parts(own))
    for role in scope.ROLES:
        if most := max((parts(plan)[0] for plan in others if plan.wildcards["role"] == role), default=0):
            train *= 1 - min(1, most / (parts(own)[0] if role == own.wildcards["role"] else dataset.images.train))
    for plan in others:
        if plan.wildcards["split"] == own.wildcards["split"] and not dataset.few_shot:
            held_out *= 1 - parts(plan)[1] / getattr(dataset.images, own.wildcards["split"])
    return 1 - (train + held_out) / sum(parts(own))


def _passes_left(graph: Graph, node: Node, paths: set[str]) -> int:
    plan = graph.nodes[str(node.inputs["plan"])]
    length = len(Plan.load(Path(plan.path))) if Path(plan.path).exists() else drawn_passes(graph, plan)
    shards = shards_of(length, node.settings["part"], node.settings["parts"])

    def is_left(shard: Path) -> bool:
        if node.step == "features":
            return not shard.exists()
        # A shard that this run extracts gets its `sd` from the same forward passes.
        return not sd_file(shard).exists() and (shard.exists() or node.inputs["features"] not in paths)

    return sum(len(rows) for name, rows in shards.items() if is_left(Path(node.path).with_name(name)))
