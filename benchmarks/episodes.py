"""The predictions of the paper's vote in many episodes."""

from typing import Any

import numpy as np

from aristotelian.method.paper.episodes import vote_in_episodes


def predict_episodes(
    vectors: np.ndarray, support: np.ndarray, queries: np.ndarray, metrics: list[str], **settings: Any
) -> np.ndarray:
    """Give the predicted way of each query, as (metrics, episodes, ways, queries)."""
    batches = vote_in_episodes(vectors, support, queries, metrics, **settings)
    return np.concatenate([shares.argmax(-1) for shares in batches], axis=1).reshape(len(metrics), *queries.shape)
