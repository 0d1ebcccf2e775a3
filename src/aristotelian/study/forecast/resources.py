"""Estimate the threads, memory and time of a job. They are generous, since a cluster kills what exceeds them."""

import math
from typing import NamedTuple

from aristotelian.backbones.cost import USUAL_LAYERS, cost_of
from aristotelian.features.shards import ROWS
from aristotelian.study.config import scope
from aristotelian.study.dag.graph import Graph
from aristotelian.study.dag.node import Node
from aristotelian.study.forecast.sizes import download_bytes, drawn_passes, given_passes, pixel_bytes, row_bytes

_LIBRARY_BYTES, _CUDA_BYTES = 1.7e9, 3e9
_TEXT_TOWER_BYTES = 1.5e9
_STARTING_SECONDS = 900
# A slow disk or network, core and GPU.
_BYTES_A_SECOND, _CORE_FLOPS, _GPU_FLOPS = 2e6, 1e10, 2e12
_MOST_THREADS = 8


class Needs(NamedTuple):
    threads: int
    mem_mb: int
    runtime: int
    """Minutes."""


def needs(graph: Graph, node: Node) -> Needs:
    """Give a job's resources on a cluster, where only extraction takes several threads."""
    threads, memory, seconds = 1, memory_bytes(graph, node), 0.0
    if node.rule == "raw_file":
        seconds = download_bytes(node) / _BYTES_A_SECOND
    elif node.rule == "image_store":
        name = node.wildcards["dataset"]
        seconds = sum(graph.datasets[name].images) / 100 + pixel_bytes(graph, name) / _BYTES_A_SECOND
    elif node.rule == "extract":
        threads, seconds = _extraction(graph, node)
        memory += _CUDA_BYTES * scope.may_use_gpu(graph.study)
    elif node.rule == "given":
        seconds = given_passes(node) * cost_of(node.settings["backbone"], graph.study.image_size).flops / _CORE_FLOPS
    elif "plan" in node.inputs:
        seconds = _scoring_seconds(graph, node)
        memory += _every_layer_bytes(graph, node) if node.rule == "method" else 0
    return Needs(threads, 100 * math.ceil(memory / 1e8), math.ceil((_STARTING_SECONDS + seconds) / 60))


def memory_bytes(graph: Graph, node: Node) -> float:
    """Estimate the memory of a job on a CPU. A method is taken to read one layer, since many read no more."""
    size, memory = graph.study.image_size, _LIBRARY_BYTES
    # OpenVINO keeps a packed copy of the weights beside the rounded ones.
    weights = 3 if graph.study.precision == "int8" else 1.5
    if node.rule in ("image_store", "sampling_plan", "extract", "given"):
        dataset = graph.datasets[name := node.wildcards["dataset"]]
        memory += 600 * sum(dataset.images)  # The store's index.
        if node.rule == "image_store" and dataset.pickled:
            # A pickle holds a whole split, and is in memory three times over while it is opened.
            memory += 3.5 * pixel_bytes(graph, name) * max(dataset.images) / sum(dataset.images)
        elif node.rule == "extract":
            spec = node.settings["backbone"]
            memory += (
                weights * cost_of(spec, size).weight_bytes + 4 * ROWS * row_bytes(spec, size, True) + 1e4 * size**2
            )
        elif node.rule == "given":
            memory += weights * cost_of(node.settings["backbone"], size).weight_bytes + _TEXT_TOWER_BYTES
    elif "plan" in node.inputs:
        # Copies of one layer in float64. Encoding it takes four, and fitting a classifier on many rows takes more.
        width, copies = _width(graph, node), 4.5 if node.rule in ("encoders", "episodic", "tied_layers") else 10
        memory += 8 * width * (copies * drawn_passes(graph, node) + 8 * width) + _episode_bytes(graph, node)
    else:
        memory += sum(_episode_bytes(graph, graph.nodes[path]) for path in node.inputs.get("scores", ()))
    return memory


def _extraction(graph: Graph, node: Node) -> tuple[int, float]:
    """Give the threads and seconds of an extraction."""
    study, gpu = graph.study, scope.may_use_gpu(graph.study)
    flops, passes = cost_of(node.settings["backbone"], study.image_size).flops, drawn_passes(graph, node) / study.parts
    # A further thread for each minute of one core's work. Beside a GPU, threads only read and write.
    threads = min(_MOST_THREADS // (1 + gpu), math.ceil(passes * flops / _CORE_FLOPS / 60))
    return threads, passes * (flops / (_GPU_FLOPS if gpu else threads * _CORE_FLOPS) + 0.01)


def _scoring_seconds(graph: Graph, node: Node) -> float:
    layers = len(scope.backbone_spec(graph.study, node.wildcards["backbone"]).layers) or 2 * USUAL_LAYERS
    fits, width = 20 * max(layers, graph.study.all_way.trials), _width(graph, node)
    return fits * 4 * width**2 * (drawn_passes(graph, node) + width) / _CORE_FLOPS


def _every_layer_bytes(graph: Graph, method: Node) -> int:
    """Give what a method needs besides, if it fits on every layer at once."""
    study, spec = graph.study, scope.backbone_spec(graph.study, method.wildcards["backbone"])
    rows, classes = drawn_passes(graph, method), graph.datasets[method.wildcards["dataset"]].classes.train
    held = rows // 2 if method.settings["shots"] else min(rows, study.all_way.labelled_per_class * classes + 1024)
    return 6 * held * row_bytes(spec, study.image_size, True) + 48 * held**2 * (not method.settings["shots"])


def _width(graph: Graph, node: Node) -> int:
    return max(scope.backbone_spec(graph.study, node.wildcards["backbone"]).width, 1024)


def _episode_bytes(graph: Graph, node: Node) -> int:
    """Give the size of scores that have a row for each setting and episode, with that episode's images."""
    protocol, settings = graph.study.episodic, 30 if "encoders" in node.inputs else 150
    images = protocol.ways * (max(protocol.shots) + protocol.queries)
    return settings * len(node.settings.get("shots", ())) * protocol.episodes * (1500 + 12 * images)
