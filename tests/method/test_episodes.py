"""Many episodes at once get the shares of the vote that each would get from its own vectors."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from aristotelian.method.paper.distances import DISTANCES
from aristotelian.method.paper.episodes import vote_in_episodes
from aristotelian.method.paper.pairs import Pairs
from aristotelian.method.paper.votes import vote_shares
from aristotelian.method.tensors import as_tensor

METRICS = ["euclidean", "cosine"]


def exact(vectors, support, queries, metric, k):
    pairs = Pairs(*(as_tensor(vectors[rows.reshape(len(rows), -1)]) for rows in (queries, support)))
    return vote_shares(DISTANCES[metric](pairs, None), pairs, [support.shape[2]] * support.shape[1], k).numpy()


def in_episodes(vectors, support, queries, metrics, k):
    batches = vote_in_episodes(vectors, support, queries, metrics, n_neighbors=k, covariance="class", ridge=0.01)
    return np.concatenate(list(batches), axis=1)


def draw(random, rows, episodes, ways, size, asked):
    drawn = np.array([random.choice(rows, (ways, size + asked), replace=False) for _ in range(episodes)])
    return drawn[..., :size], drawn[..., size:]


@given(
    st.integers(0, 2**32),
    st.sampled_from([2, 3, 5, 9]),
    st.integers(1, 6),
    st.integers(1, 20),
    st.sampled_from([(1, 0), (1, 1000), (1e-25, 0), (1e-20, 0), (1e19, 0), (1e25, 0)]),
    st.sampled_from([np.float32, np.float64]),
    st.sampled_from([80, 5000]),
    st.booleans(),
)
def test_episodes_get_the_exact_shares_at_any_scale(seed, ways, size, k, spread, dtype, rows, zeros):
    random = np.random.default_rng(seed)
    vectors = (spread[0] * random.normal(size=(rows, 24)) + spread[1]).astype(dtype)
    support, queries = draw(random, rows, 12, ways, size, 2)
    if zeros:
        vectors[[support[1, 0, 0], queries[2, 0, 0]]] = 0
    for metric, shares in zip(METRICS, in_episodes(vectors, support, queries, METRICS, k), strict=True):
        assert np.array_equal(shares, exact(vectors, support, queries, metric, k))


@pytest.mark.parametrize("metric", METRICS)
def test_ties_on_a_grid_fall_the_same_way(metric):
    random = np.random.default_rng(0)
    vectors = random.integers(1, 3, (300, 2)).astype(np.float32)
    support, queries = draw(random, 300, 20, 3, 6, 10)
    assert np.array_equal(
        in_episodes(vectors, support, queries, [metric], 5)[0], exact(vectors, support, queries, metric, 5)
    )
