"""Plain explanations of why our FC100 cells are so far above the paper's, tried at Stage 1: `make bench-fc100`.

It reads the piece `fc100/episodic` of the `reproduction` study, which must have run in this folder. Each row is a
hypothesis about what the paper may have done. None is adopted, however near it comes.
"""

import io
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from episodes import predict_episodes
from intervals import draw_episodes
from measuring import ROOT, publish
from PIL import Image

from aristotelian import load_backbone
from aristotelian.backbones.backbone import embed_pixels
from aristotelian.datasets.catalog import read_class_splits
from aristotelian.datasets.store import ImageStore
from aristotelian.features.reader import FeatureSet
from aristotelian.protocols.intervals import Z95, episode_variance
from aristotelian.protocols.sampling.plan import Episodes, Plan
from aristotelian.study.committed.entries import Entry
from aristotelian.study.committed.folder import CommittedScores
from aristotelian.study.config import scope
from aristotelian.study.config.load import read_study
from aristotelian.study.dag.graph import Graph

STUDY = read_study(ROOT / "studies/reproduction.yaml")
PAIR = scope.Pair("fc100", "vit-large-augreg")
VIEWS, SHOTS = 8, 5
MIDDLE_LAYERS = ("block12", "block16", "block20")
# Images of each superclass. Every one takes eight forward passes.
SMALL_POOL = 8

# A description, the features of each image's views, (images, views, Z), and episodes over those images.
Hypothesis = tuple[str, np.ndarray, Episodes]


def embed(pixels: np.ndarray, layer: str, image_size: int) -> np.ndarray:
    backbone, column = load_backbone(PAIR.backbone, image_size=image_size), (layer, "mean")
    features = embed_pixels(backbone, pixels.repeat(VIEWS, 0), [column], np.tile(np.arange(VIEWS), len(pixels)))
    return features[column].reshape(len(pixels), VIEWS, -1)


def hypotheses(graph: Graph, layer: str) -> Iterator[Hypothesis]:
    plan, store = Plan.load(Path(graph.plan(PAIR.dataset, "episodic").path)), graph.store(PAIR.dataset)
    features = FeatureSet([Path(node.path) for node in graph.features(*PAIR, "episodic")], plan)
    images, cifar = ImageStore(Path(store.path)), pd.read_parquet(store.inputs["raw"][0])
    # The pool's images are in the order of their classes, and an image's views follow it in the plan.
    firsts = np.unique(plan.labelled[..., 0])
    support, queries = firsts.searchsorted(plan.labelled[..., 0]), firsts.searchsorted(plan.evaluated)
    as_run, rows = Episodes(plan.episodes.classes, support, queries), firsts[:, None] + np.arange(VIEWS)
    pool, count = STUDY.episodic.images_per_class, STUDY.episodic.episodes
    assert pool and len(firsts) == 20 * pool, "An image of the pool was never in a support."

    vectors = features.read(layer, "mean")[rows]
    yield f"As run, at {layer}", vectors, as_run
    for middle in MIDDLE_LAYERS:
        yield f"A middle layer, {middle}", features.read(middle, "mean")[rows], as_run

    random = np.random.default_rng(0)
    ids = {row["class"]: int(row["id"]) for row in read_class_splits(ROOT / "data/splits/fc100.csv")}
    coarse = cifar.groupby("fine_label")["coarse_label"].first()
    families = np.argsort([coarse[ids[name]] for name in images.labels[plan.images[firsts[::pool]]]], kind="stable")
    drawn = draw_episodes(random, count, 5, pool, SHOTS)
    classes = np.take_along_axis(families.reshape(4, 5)[random.integers(4, size=count)], drawn.classes, 1)
    within = (classes[..., None] * pool + part % pool for part in (drawn.support, drawn.queries))
    yield "Episodes within one superclass", vectors, Episodes(classes, *within)

    pixels = np.array(list(images.read(plan.images[firsts].reshape(20, pool)[:, :SMALL_POOL].ravel())))
    small = draw_episodes(random, count, 20, SMALL_POOL, SHOTS)
    yield "Images left at 32 px", embed(pixels, layer, 32), small

    sample = cifar.groupby("coarse_label").sample(SMALL_POOL, random_state=0)["img"]
    pixels = np.array([np.asarray(Image.open(io.BytesIO(image["bytes"])).convert("RGB")) for image in sample])
    yield "The 20 superclasses as the classes", embed(pixels, layer, STUDY.image_size), small


def score(name: str, vectors: np.ndarray, episodes: Episodes) -> Iterator[dict[str, object]]:
    protocol = STUDY.episodic
    settings = protocol.model_dump(include={"n_neighbors"}) | STUDY.model_dump(include={"covariance", "ridge"})
    for shots in protocol.shots:
        used = episodes._replace(support=episodes.support[..., :shots])
        entries = (VIEWS * used.support[..., None] + np.arange(VIEWS)).reshape(*used.classes.shape, -1)
        predictions = predict_episodes(
            np.concatenate(vectors), entries, VIEWS * used.queries, protocol.metrics, **settings
        )
        for metric, predicted in zip(protocol.metrics, predictions, strict=True):
            hits = 100.0 * (predicted == np.arange(protocol.ways)[:, None])
            cell = {"hypothesis": name, "images_per_class": len(vectors) // 20, "metric": metric, "shots": shots}
            yield cell | {"accuracy": hits.mean(), "ci95_images": Z95 * episode_variance(hits, used) ** 0.5}


def main() -> None:
    layer = CommittedScores(STUDY, ROOT).details(Entry("sweep", PAIR))["choices"][0]["layer"]
    rows = [row for hypothesis in hypotheses(Graph(STUDY, ROOT), layer) for row in score(*hypothesis)]
    publish("fc100", pd.DataFrame(rows).round(2))


if __name__ == "__main__":
    main()
