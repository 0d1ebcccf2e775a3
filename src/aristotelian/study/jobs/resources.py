"""The threads, memory and time that each job asks for. They are upper estimates: a cluster kills what exceeds them."""

import math
from typing import NamedTuple

from aristotelian.backbones.cost import USUAL_LAYERS, cost_of
from aristotelian.features.shards import ROWS
from aristotelian.study.config import scope
from aristotelian.study.dag.graph import Graph, Node
from aristotelian.study.dag.steps import STEPS
from aristotelian.study.forecast.work_left import drawn_passes, pixel_bytes, row_bytes, visits_every_layer

_PYTHON_BYTES = 0.6e9
_TORCH_BYTES = 1.3e9
_CUDA_BYTES = 3e9
_INDEX_BYTES = 600  # For each image of a store.
_STARTING_SECONDS = 600
# A slow disk, network, core and GPU.
_BYTES_A_SECOND = 5e6
_CORE_FLOPS = 1e10
_GPU_FLOPS = 3e12
_IMAGES_A_SECOND = 100
_MOST_THREADS = 8
_ROW_BYTES = 1500
_SIGNATURE_BYTES = 0.4e9


class Needs(NamedTuple):
    threads: int
    mem_mb: int
    runtime: int
    """Minutes."""


def needs(graph: Graph, node: Node, gpu: bool = False) -> Needs:
    """A job's resources on a cluster, where only extraction takes several threads."""
    if node.step in ("features", "sd"):
        return _extraction(graph, node, gpu)
    if node.step in ("store", "plan"):
        name = node.wildcards["dataset"]
        dataset, pixels = graph.datasets[name], pixel_bytes(graph, name)
        memory, seconds = _INDEX_BYTES * sum(dataset.images), sum(dataset.images) / _IMAGES_A_SECOND
        if node.step == "plan":
            return _rounded(1, _PYTHON_BYTES + memory, seconds / 10)
        # A pickle holds a whole split, and is in memory three times over while it is opened.
        whole = 3.5 * pixels * max(dataset.images) / sum(dataset.images) if dataset.pickled else 0
        return _rounded(1, _TORCH_BYTES + memory + whole, seconds + pixels / _BYTES_A_SECOND)
    if "plan" in node.inputs:
        spec = scope.backbone_spec(graph.study, node.wildcards["backbone"])
        rows, width = drawn_passes(graph, graph.nodes[str(node.inputs["plan"])]), max(spec.width, 1024)
        fits = 10 * ((len(spec.layers) or 2 * USUAL_LAYERS) if visits_every_layer(node) else graph.study.all_way.trials)
        # One layer is held at a time, with its float64 copies and a few square matrices.
        memory = 8 * width * (5 * rows + 8 * width) + _episode_bytes(graph, node)
        if node.step == "method":
            memory += _fused_bytes(graph, node, rows)
        fits *= STEPS[node.step].fits
        return _rounded(
            1,
            _TORCH_BYTES + memory + _SIGNATURE_BYTES * (node.step == "alignment"),
            fits * 4 * width**2 * (rows + width) / _CORE_FLOPS,
        )
    scores = [graph.nodes[path] for path in node.inputs.get("scores", ())]
    return _rounded(1, _PYTHON_BYTES + sum(5e6 + _episode_bytes(graph, each) for each in scores), len(scores))


def download_needs(graph: Graph, path: str) -> Needs:
    """A download streams, so only its time follows its size."""
    users = [node.wildcards["dataset"] for node in graph.nodes.values() if path in node.inputs.get("raw", ())]
    return _rounded(1, _TORCH_BYTES, max((pixel_bytes(graph, name) for name in users), default=0) / _BYTES_A_SECOND)


def _extraction(graph: Graph, node: Node, gpu: bool) -> Needs:
    study = graph.study
    spec = node.settings["backbone"]
    cost = cost_of(spec, study.image_size)
    passes = drawn_passes(graph, graph.nodes[str(node.inputs["plan"])]) / study.parts
    flops = passes * cost.flops
    # A further thread for each minute of one core's work. Beside a GPU, threads only read and write.
    threads = min(_MOST_THREADS // (2 if gpu else 1), math.ceil(flops / _CORE_FLOPS / 60))
    seconds = flops / (_GPU_FLOPS if gpu else threads * _CORE_FLOPS) + passes / _IMAGES_A_SECOND
    memory = (
        _TORCH_BYTES
        + _CUDA_BYTES * gpu
        + 2.5 * cost.weight_bytes
        + 4 * ROWS * row_bytes(spec, study.image_size, "with_sd" in node.settings)
    )
    memory += 1e4 * study.image_size**2 + _INDEX_BYTES * sum(graph.datasets[node.wildcards["dataset"]].images)
    return _rounded(threads, memory, seconds)


def _episode_bytes(graph: Graph, node: Node) -> int:
    """Scores have a row for each setting and episode, which holds that episode's images."""
    study, protocol = graph.study, graph.study.episodic
    if not node.settings.get("shots"):
        return 0
    layers = len(scope.backbone_spec(study, node.wildcards["backbone"]).layers) or 2 * USUAL_LAYERS
    settings = STEPS[node.step].runs or len(protocol.metrics) * (layers if visits_every_layer(node) else 3)
    images = protocol.ways * (max(protocol.shots) + protocol.queries)
    return settings * len(protocol.shots) * protocol.episodes * (_ROW_BYTES + 12 * images)


def _fused_bytes(graph: Graph, node: Node, rows: int) -> int:
    """The memory for a method that combines layers.

    All-way, it may hold every layer of a trial's labelled images. In episodes it may hold every layer of the pool's
    unaugmented images, or a few layers of all their views.
    """
    study, dataset = graph.study, node.wildcards["dataset"]
    spec = scope.backbone_spec(study, node.wildcards["backbone"])
    size = row_bytes(spec, study.image_size, "sd" in node.inputs)
    if scope.role_of(study, dataset) == "episodic":
        every_layer = 3 * rows * size // study.episodic.views
        return max(every_layer, 4 * 20 * rows * max(spec.width, 1024))
    held = min(rows, study.all_way.labelled_per_class * graph.datasets[dataset].classes.train + 1024)
    return 6 * held * size + 48 * held**2


def _rounded(threads: int, memory: float, seconds: float) -> Needs:
    return Needs(threads, 100 * math.ceil(memory / 1e8), math.ceil((_STARTING_SECONDS + seconds) / 60))
