"""What bf16 and int8 change against fp32, with real weights on real images: `make bench-precision`."""

from itertools import product

import numpy as np
import pandas as pd
from episodes import predict_episodes
from measuring import publish
from pools import Pool, first_of_each, from_store, store
from sklearn.pipeline import make_pipeline

from aristotelian import ConceptDictionary, HierarchicalEncoder
from aristotelian.backbones.catalog import BACKBONES
from aristotelian.method.paper.distances import DISTANCES

PER_CLASS, EPISODES, WAYS, QUERIES = 20, 600, 5, 15
BREAST_PER_CLASS = 128


def worst_cosine(pool: Pool, exact: Pool, pooling: str) -> float:
    """Of all layers, the least mean cosine between an image's two features, about fp32's mean."""
    cosines = []
    for column in (column for column in exact.features if column[1] == pooling):
        theirs = exact.features[column]
        ours, theirs = pool.features[column] - theirs.mean(0), theirs - theirs.mean(0)
        cosines.append(np.mean((ours * theirs).sum(1) / np.linalg.norm(ours, axis=1) / np.linalg.norm(theirs, axis=1)))
    return float(min(cosines))


def cifar_fs(precision: str, backbone: str) -> tuple[Pool, float]:
    """Stage 1 with no views and k at the number of shots: the mean over two layers, both shots and all metrics."""
    images, random = store("cifar_fs"), np.random.RandomState(0)
    pool = from_store(
        "cifar_fs",
        first_of_each(images.labels, np.flatnonzero(images.splits == "test"), PER_CLASS),
        precision,
        backbone,
    )
    classes = np.arange(len(pool.labels)).reshape(-1, PER_CLASS)
    drawn = np.array([[random.permutation(way) for way in random.permutation(classes)[:WAYS]] for _ in range(EPISODES)])
    hits = []
    for layer, shots in product(BACKBONES[backbone].layers[-2:], (1, 5)):
        settings = {"n_neighbors": shots, "covariance": "class", "ridge": 0.01}
        episodes = (drawn[..., :shots], drawn[..., -QUERIES:])
        predicted = predict_episodes(pool.features[layer, "mean"], *episodes, list(DISTANCES), **settings)
        hits.append(np.mean(predicted == np.arange(WAYS)[:, None]))
    return pool, 100 * float(np.mean(hits))


def breastmnist(precision: str, backbone: str) -> tuple[Pool, float]:
    """Stage 2 at A = 64, LDA and Euclidean votes on the whole test split: the mean over all layers."""
    images = store("breastmnist")
    fitted = first_of_each(images.labels, np.flatnonzero(images.splits == "train"), BREAST_PER_CLASS)
    pool, count = (
        from_store("breastmnist", np.r_[fitted, np.flatnonzero(images.splits == "test")], precision, backbone),
        len(fitted),
    )
    method = make_pipeline(HierarchicalEncoder(2, 64), ConceptDictionary(metric="euclidean"))
    layers = [array for (_, pooling), array in pool.features.items() if pooling == "mean"]
    hits = [method.fit(each[:count], pool.labels[:count]).score(each[count:], pool.labels[count:]) for each in layers]
    return pool, 100 * float(np.mean(hits))


def main() -> None:
    rows = []
    for backbone, dataset in product(("dinov2-small", "vit-large-augreg"), (cifar_fs, breastmnist)):
        exact, reference = dataset("fp32", backbone)
        for precision in ("bf16", "int8"):
            pool, accuracy = dataset(precision, backbone)
            about = {"backbone": backbone, "dataset": dataset.__name__, "precision": precision}
            about |= {name: round(worst_cosine(pool, exact, name), 4) for name in ("mean", "cls", "sd")}
            rows.append(about | {"fp32_accuracy": reference, "accuracy": accuracy, "change": accuracy - reference})
    publish("precision", pd.DataFrame(rows).round({"fp32_accuracy": 2, "accuracy": 2, "change": 2}))


if __name__ == "__main__":
    main()
