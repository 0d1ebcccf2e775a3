"""`ConceptDictionary` without LDA, fitted and applied in many episodes at once."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch

from aristotelian.method.paper.distances import DISTANCES, fit_covariances
from aristotelian.method.paper.pairs import Pool, PooledPairs
from aristotelian.method.paper.votes import vote_shares
from aristotelian.method.tensors import as_tensor

# Distances and support values in one batch of episodes. More would only overflow the processor's caches.
_VALUES = 1 << 21
# The arrays as large as its distances that a vote makes.
_COPIES = 4


def vote_in_episodes(
    vectors: np.ndarray,
    support: np.ndarray,
    queries: np.ndarray,
    metrics: Sequence[str],
    *,
    n_neighbors: int,
    covariance: str,
    ridge: float,
) -> Iterator[np.ndarray]:
    """Yield the shares of the vote for one batch of episodes after another, as (metrics, batch, ways * queries, ways).

    `support`, (episodes, ways, entries), and `queries`, (episodes, ways, queries), are rows of `vectors`.
    """
    episodes, ways, size = support.shape
    entries, asked = (torch.tensor(rows.reshape(episodes, -1)) for rows in (support, queries))
    pool, sizes = Pool(as_tensor(vectors), asked, entries), [size] * ways
    gathered = "mahalanobis" in metrics or not pool.tabled
    step = max(1, _VALUES // (ways * size * (_COPIES * asked.shape[1] + gathered * vectors.shape[1])))
    for start in range(0, episodes, step):
        pairs, covariances = PooledPairs(pool, slice(start, start + step)), None
        if "mahalanobis" in metrics:
            covariances = fit_covariances(pairs.entries, sizes, ridge, covariance == "pooled")
        distances = (DISTANCES[metric](pairs, covariances) for metric in metrics)
        yield torch.stack([vote_shares(each, pairs, sizes, n_neighbors) for each in distances]).numpy()
