"""The episodic few-shot protocol (section 5.5 of the paper)."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch

from aristotelian.features.reader import FeatureSet
from aristotelian.method.dictionary import ConceptDictionary
from aristotelian.method.distances import METRICS, fit_covariances
from aristotelian.method.pairs import Pool, PooledPairs
from aristotelian.method.tensors import as_tensor
from aristotelian.method.votes import vote_shares
from aristotelian.progress import progress
from aristotelian.protocols.encoders import encoded_stages
from aristotelian.protocols.plan import Plan
from aristotelian.protocols.scores import episode_rows, save_scores

# Distances and support values in one batch of episodes. More would only overflow the processor's caches.
_VALUES = 1 << 21


def write_episodic(
    output: Path,
    plan: Path,
    features: Sequence[Path],
    encoders: Path | None = None,
    *,
    pooling: str,
    shots: Sequence[int],
    metrics: Sequence[str],
    **classifier: Any,
) -> None:
    """Keep every query's hit, at each metric and number of shots.

    With `encoders` it scores their three stages, and without them Stage 1 at every layer.
    """
    drawn = Plan.load(plan)
    embedded, episodes = FeatureSet(features, drawn), drawn.episodes
    settings = encoded_stages(encoders, embedded, pooling) if encoders else _raw_layers(embedded, pooling)
    rows = []
    for setting, encoded in progress(settings, "episodes", unit=" settings"):
        for count in shots:
            support = drawn.labelled[:, :, :count].reshape(*drawn.labelled.shape[:2], -1)
            predictions = predict_episodes(encoded, support, drawn.evaluated, metrics, **classifier)
            for metric, predicted in zip(metrics, predictions, strict=True):
                rows += [setting | {"metric": metric} | row for row in episode_rows(episodes, count, predicted)]
    save_scores(output, rows, drawn, embedded)


def _raw_layers(features: FeatureSet, pooling: str) -> Iterator[tuple[dict[str, Any], np.ndarray]]:
    for depth, layer in enumerate(features.layers, start=1):
        yield {"stage": 1, "layer": layer, "depth": depth}, features.read(layer, pooling)


def predict_episodes(
    encoded: np.ndarray,
    support: np.ndarray,
    queries: np.ndarray,
    metrics: Sequence[str],
    *,
    n_neighbors: int,
    lda: bool,
    covariance: str,
    ridge: float,
) -> np.ndarray:
    """The way that each query is given to, (metrics, episodes, ways, queries).

    `support`, (episodes, ways, entries), and `queries`, (episodes, ways, queries), are rows of `encoded`.
    """
    episodes, ways, size = support.shape
    entries, asked = support.reshape(episodes, -1), queries.reshape(episodes, -1)
    predicted = np.empty((len(metrics), *asked.shape), np.int64)
    if lda:
        # Each episode has axes of its own, and not always as many, so these cannot be batched.
        for position, episode in np.ndindex(predicted.shape[:2]):
            classifier = ConceptDictionary(n_neighbors, metrics[position], lda, covariance, ridge)
            classifier.fit(encoded[entries[episode]], np.repeat(np.arange(ways), size))
            predicted[position, episode] = classifier.predict(encoded[asked[episode]])
    else:
        pool = Pool(as_tensor(encoded), torch.tensor(asked), torch.tensor(entries))
        gathered = "mahalanobis" in metrics or not pool.tabled
        step = max(1, _VALUES // (ways * size * (asked.shape[1] + gathered * encoded.shape[1])))
        for start in range(0, episodes, step):
            pairs, sizes, covariances = PooledPairs(pool, slice(start, start + step)), [size] * ways, None
            if "mahalanobis" in metrics:
                covariances = fit_covariances(pairs.entries, sizes, ridge, covariance == "pooled")
            for position, metric in enumerate(metrics):
                shares = vote_shares(METRICS[metric](pairs, covariances), pairs, sizes, n_neighbors)
                predicted[position, start : start + step] = shares.argmax(-1).numpy()
    return predicted.reshape(len(metrics), *queries.shape)
