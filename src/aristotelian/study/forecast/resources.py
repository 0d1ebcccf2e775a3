"""Estimate the threads, memory and time of a job. They are generous, since a cluster kills what exceeds them."""

import math
from typing import NamedTuple

from aristotelian.backbones.cost import USUAL_LAYERS, cost_of
from aristotelian.features.shards import ROWS
from aristotelian.study.config import scope
from aristotelian.study.dag.graph import Graph
from aristotelian.study.dag.node import Node
from aristotelian.study.forecast.work_left import download_bytes, drawn_passes, pixel_bytes, row_bytes

_LIBRARY_BYTES, _CUDA_BYTES = 1.7e9, 3e9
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
    threads, memory, seconds = 1, 0.0, 0.0
    if node.rule == "raw_file":
        seconds = download_bytes(graph, node) / _BYTES_A_SECOND
    elif node.rule in ("image_store", "sampling_plan", "extract"):
        dataset, pixels = graph.datasets[name := node.wildcards["dataset"]], pixel_bytes(graph, name)
        memory = 600 * sum(dataset.images)  # The store's index.
        if node.rule == "image_store":
            # A pickle holds a whole split, and is in memory three times over while it is opened.
            memory += 3.5 * pixels * max(dataset.images) / sum(dataset.images) * dataset.pickled
            seconds = sum(dataset.images) / 100 + pixels / _BYTES_A_SECOND
        elif node.rule == "extract":
            threads, more, seconds = _extraction(graph, node)
            memory += more
    elif "plan" in node.inputs:
        memory, seconds = _scoring(graph, node)
    else:
        memory = sum(_episode_bytes(graph, graph.nodes[path]) for path in node.inputs.get("scores", ()))
    return Needs(
        threads, 100 * math.ceil((_LIBRARY_BYTES + memory) / 1e8), math.ceil((_STARTING_SECONDS + seconds) / 60)
    )


def _extraction(graph: Graph, node: Node) -> tuple[int, float, float]:
    study, spec, gpu = graph.study, node.settings["backbone"], scope.may_use_gpu(graph.study)
    cost, passes = cost_of(spec, study.image_size), drawn_passes(graph, node) / study.parts
    # A further thread for each minute of one core's work. Beside a GPU, threads only read and write.
    threads = min(_MOST_THREADS // (1 + gpu), math.ceil(passes * cost.flops / _CORE_FLOPS / 60))
    memory = _CUDA_BYTES * gpu + 2.5 * cost.weight_bytes + 4 * ROWS * row_bytes(spec, study.image_size, True)
    seconds = passes * (cost.flops / (_GPU_FLOPS if gpu else threads * _CORE_FLOPS) + 0.01)
    return threads, memory + 1e4 * study.image_size**2, seconds


def _scoring(graph: Graph, node: Node) -> tuple[float, float]:
    """Give the bytes and seconds of a job that holds one layer at a time, or for a method every layer."""
    study, spec = graph.study, scope.backbone_spec(graph.study, node.wildcards["backbone"])
    rows, width, layers = drawn_passes(graph, node), max(spec.width, 1024), len(spec.layers) or 2 * USUAL_LAYERS
    memory = 8 * width * (10 * rows + 8 * width) + _episode_bytes(graph, node)
    if node.rule == "method":
        classes = graph.datasets[node.wildcards["dataset"]].classes.train
        held = rows // 2 if node.settings["shots"] else min(rows, study.all_way.labelled_per_class * classes + 1024)
        memory += 6 * held * row_bytes(spec, study.image_size, True) + 48 * held**2 * (not node.settings["shots"])
    fits = 20 * max(layers, study.all_way.trials)
    return memory, fits * 4 * width**2 * (rows + width) / _CORE_FLOPS


def _episode_bytes(graph: Graph, node: Node) -> int:
    """Give the size of scores that have a row for each setting and episode, with that episode's images."""
    protocol, settings = graph.study.episodic, 30 if "encoders" in node.inputs else 150
    images = protocol.ways * (max(protocol.shots) + protocol.queries)
    return settings * len(node.settings.get("shots", ())) * protocol.episodes * (1500 + 12 * images)
