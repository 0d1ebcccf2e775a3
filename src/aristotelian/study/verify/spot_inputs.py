"""Get a spot check's images, plan and features in this process, with no run of the workflow."""

import tempfile
from pathlib import Path

import numpy as np

from aristotelian.backbones.backbone import Backbone, Column, embed_pixels
from aristotelian.backbones.preprocessing import square
from aristotelian.datasets.build import build_store
from aristotelian.datasets.download.fetch import download
from aristotelian.datasets.store import ImageStore
from aristotelian.progress import progress
from aristotelian.protocols.sampling.plan import Plan
from aristotelian.protocols.sampling.sampler import write_plan
from aristotelian.study.dag.graph import Graph
from aristotelian.study.dag.status import Status
from aristotelian.study.jobs.lock import making_shared_files


def images_and_plan(graph: Graph, dataset: str) -> tuple[ImageStore, Plan]:
    """Make the image store if it is missing, where a later run finds it, and draw the dataset's episodes afresh."""
    store, status = graph.store(dataset), Status(graph)
    index, raw = Path(store.path), graph.upstream(store)
    with making_shared_files():
        if not status.is_done(store):
            for file in raw:
                if not status.is_done(file):
                    download(Path(file.path), **file.settings)
            splits = store.inputs.get("class_splits")
            paths = [Path(file.path) for file in raw]
            build_store(index, paths, Path(str(splits)) if splits else None, **store.settings)
    with tempfile.TemporaryDirectory() as scratch:
        write_plan(path := Path(scratch, "plan.safetensors"), index, **graph.plan(dataset, "episodic").settings)
        return ImageStore(index, store.settings.get("own", {}).get("folder")), Plan.load(path)


def embed_rows(backbone: Backbone, column: Column, images: ImageStore, plan: Plan, rows: np.ndarray) -> np.ndarray:
    """Embed some rows of a plan at one layer and pooling, as float32 (N, Z). It reads no stored feature."""
    pixels = np.array([square(picture, backbone.image_size) for picture in images.read(plan.images[rows])])
    with progress(None, "Embedding", total=len(rows), unit=" images") as bar:
        return embed_pixels(backbone, pixels, [column], plan.views[rows], bar.update)[column]
