"""`ConceptDictionary` without LDA, fitted and applied in many episodes at once."""

from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np
import torch
from torch import Tensor

from aristotelian.method.paper.distances import DISTANCES, fit_covariances
from aristotelian.method.paper.pairs import Pool, PooledPairs, table_pays
from aristotelian.method.paper.screening import Screen, can_screen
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
    exact_pool, sizes = cache(lambda: Pool(as_tensor(vectors), asked, entries)), [size] * ways
    # The Mahalanobis distance is made from the exact Euclidean ones, which then cost nothing more.
    screened = set(metrics) - ({"euclidean"} if "mahalanobis" in metrics else set())
    screens = {metric: Screen(vectors, asked, entries, ways, metric) for metric in screened if can_screen(metric)}

    def vote(batch: slice) -> Iterator[Tensor]:
        pairs = None
        for metric in metrics:
            if metric in screens and (shares := screens[metric].vote(batch, n_neighbors)) is not None:
                yield shares
                continue
            screens.pop(metric, None)
            pairs, covariances = pairs or PooledPairs(exact_pool(), batch), None
            if metric == "mahalanobis":
                covariances = fit_covariances(pairs.entries, sizes, ridge, covariance == "pooled")
            yield vote_shares(DISTANCES[metric](pairs, covariances), pairs, sizes, n_neighbors)

    gathered = "mahalanobis" in metrics or not table_pays(asked, entries)
    step = max(1, _VALUES // (ways * size * (_COPIES * asked.shape[1] + gathered * vectors.shape[1])))
    for start in range(0, episodes, step):
        yield torch.stack(list(vote(slice(start, start + step)))).numpy()
