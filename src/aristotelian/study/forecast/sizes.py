"""Estimate the sizes of a study's downloads, image stores, plans and features, before any of them exists."""

import math
from collections.abc import Mapping
from typing import Any

from aristotelian.backbones.catalog import BackboneSpec
from aristotelian.backbones.cost import cost_of
from aristotelian.datasets.catalog import DATASETS, Dataset
from aristotelian.images.altered import COPIES, MOST_ALTERED
from aristotelian.study.config import scope
from aristotelian.study.dag.graph import Graph
from aristotelian.study.dag.node import Node
from aristotelian.study.dag.status import pixels_of

# The typical size of a dataset's archive, as a fraction of its uncompressed pixels.
_COMPRESSION = 0.8


def drawn_passes(graph: Graph, node: Node) -> int:
    """Estimate the length of the plan that `node` reads."""
    drawn = graph.nodes[str(node.inputs["plan"])].settings
    dataset = graph.datasets[drawn["dataset"]]
    return expected_passes(dataset, drawn["experiment"], drawn["split"], drawn["sizes"], drawn.get("views", 1))


def given_passes(node: Node) -> int:
    """Give the most images that a job of the rule `given` embeds."""
    return MOST_ALTERED * (1 + COPIES) if node.settings["kind"] == "copies" else 0


def expected_passes(dataset: Dataset, experiment: str, split: str, sizes: Mapping[str, Any], views: int) -> int:
    """Estimate the forward passes of a plan that is not drawn yet, assuming classes of equal size."""
    train, held_out, classes = dataset.images.train, getattr(dataset.images, split), getattr(dataset.classes, split)
    if experiment == "episodic":
        pool = min(held_out / classes, sizes["images_per_class"] or math.inf)
        classes = sizes.get("classes", classes)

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
    """Give the size of a dataset's image store. It is 0 where that only links to the user's own images."""
    if not pixels_of(graph.store(name)):
        return 0
    dataset = graph.datasets[name]
    return _bytes_at(dataset, scope.resolution(graph.study, name) or max(dataset.files))


def row_bytes(spec: BackboneSpec, image_size: int, with_sd: bool) -> int:
    """Give the size of one image's features. A backbone that has not run yet is taken to have two poolings."""
    size = cost_of(spec, image_size).feature_bytes
    return size + size // (len(spec.poolings) or 2) if with_sd else size


def download_bytes(raw_file: Node) -> float:
    """Estimate a raw file's size, as its share of the pixels of the smallest dataset that is made from it."""
    shares = [
        _bytes_at(dataset, side) / len(files)
        for dataset in DATASETS.values()
        for side, files in dataset.files.items()
        if raw_file.settings["name"] in files
    ]
    return _COMPRESSION * min(shares, default=0)


def _bytes_at(dataset: Dataset, side: int) -> int:
    return sum(dataset.images) * side**2 * dataset.channels
