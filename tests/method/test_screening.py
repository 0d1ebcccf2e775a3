"""Screening in float32 changes no share of any vote."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from aristotelian.method.paper.distances import DISTANCES
from aristotelian.method.paper.episodes import vote_in_episodes
from aristotelian.method.paper.pairs import Pairs
from aristotelian.method.paper.screening import Screen, can_screen
from aristotelian.method.paper.votes import vote_shares
from aristotelian.method.tensors import as_tensor

METRICS = ["euclidean", "cosine"]


def exact(vectors, support, queries, metric, k):
    pairs = Pairs(*(as_tensor(vectors[rows.reshape(len(rows), -1)]) for rows in (queries, support)))
    return vote_shares(DISTANCES[metric](pairs, None), pairs, [support.shape[2]] * support.shape[1], k).numpy()


def screened(vectors, support, queries, metric, k):
    rows = (torch.tensor(each.reshape(len(each), -1)) for each in (queries, support))
    return Screen(vectors, *rows, support.shape[1], metric).vote(slice(None), k)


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
@pytest.mark.parametrize("k", [1, 2], ids=["the last voter", "a tie between classes"])
def test_a_lead_too_small_for_float32_still_decides(metric, k):
    random = np.random.default_rng(0)
    vectors = random.normal(size=(200, 2 * 8 + 2, 256))
    # In each episode, one query has an entry of either class at almost the same distance, and no other near it.
    vectors[:, 0] = vectors[:, 16] + 0.5 * vectors[:, 0]
    vectors[:, 8] = vectors[:, 0] + 1e-7 * vectors[:, 8]
    rows = np.arange(200 * 18).reshape(200, 18)
    episodes = vectors.reshape(-1, 256), rows[:, :16].reshape(200, 2, 8), rows[:, 16:, None], metric, k
    expected = exact(*episodes)
    assert 0.3 < expected[:, 0].argmax(-1).mean() < 0.7
    assert np.array_equal(screened(*episodes), expected)


@pytest.mark.parametrize("metric", METRICS)
def test_ties_on_a_grid_are_left_to_float64(metric):
    random = np.random.default_rng(0)
    vectors = random.integers(1, 3, (300, 2)).astype(np.float32)
    support, queries = draw(random, 300, 20, 3, 6, 10)
    assert screened(vectors, support, queries, metric, 5) is None
    assert np.array_equal(
        in_episodes(vectors, support, queries, [metric], 5)[0], exact(vectors, support, queries, metric, 5)
    )


@pytest.mark.parametrize("metric", METRICS)
def test_features_far_from_the_origin_are_still_screened(metric):
    random = np.random.default_rng(0)
    vectors = (random.normal(size=(400, 64)) + 20).astype(np.float32)
    episodes = vectors, *draw(random, 400, 50, 5, 8, 15), metric, 15
    assert np.array_equal(screened(*episodes), exact(*episodes))


def test_nothing_is_screened_while_torch_may_round_its_products():
    assert can_screen("cosine")
    products = torch.backends.mkldnn.matmul
    before, products.fp32_precision = products.fp32_precision, "bf16"
    try:
        assert not can_screen("cosine")
    finally:
        products.fp32_precision = before
