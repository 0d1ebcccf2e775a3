"""The episodic few-shot protocol (section 5.5 of the paper)."""

from collections.abc import Sequence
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
from aristotelian.protocols.scores import save_scores

# Distances and support values in one batch of episodes. More would only overflow the processor's caches.
_VALUES = 1 << 21


def write_episodic(
    output: Path,
    plan: Path,
    features: Sequence[Path],
    encoders: Path,
    *,
    pooling: str,
    shots: Sequence[int],
    metrics: Sequence[str],
    **classifier: Any,
) -> None:
    """Keep every episode's accuracy, for paired tests, at each stage, metric and number of shots."""
    drawn = Plan.load(plan)
    embedded = FeatureSet(features, drawn)
    rows = []
    for stage, encoded in encoded_stages(encoders, embedded, pooling):
        for count in progress(shots, f"episodes, stage {stage['stage']}", unit=" settings"):
            support = drawn.labelled[:, :, :count].reshape(*drawn.labelled.shape[:2], -1)
            predicted = predict_episodes(encoded, support, drawn.evaluated, metrics, **classifier)
            accuracies = 100 * (predicted == np.arange(support.shape[1])[:, None]).mean(axis=(2, 3))
            rows += [
                stage | {"metric": metric, "shots": count, "episode": episode, "accuracy": accuracy}
                for metric, episodes in zip(metrics, accuracies, strict=True)
                for episode, accuracy in enumerate(episodes, start=1)
            ]
    save_scores(output, rows, drawn, embedded)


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
