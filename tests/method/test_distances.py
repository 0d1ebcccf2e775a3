import numpy as np
import pytest
import torch
from hypothesis import given
from scipy.spatial.distance import cdist, pdist
from support import oracle
from support.problems import classifier_settings, problems

from aristotelian import ConceptDictionary
from aristotelian.method.paper.distances import DISTANCES, fit_covariances
from aristotelian.method.paper.lda import discriminant_axes
from aristotelian.method.paper.pairs import Pairs, Pool, PooledPairs, cosines, squared_distances
from aristotelian.method.tensors import as_tensor


def measure(queries, entries, sizes, metric, covariance="class", ridge=0.01):
    covariances = fit_covariances(as_tensor(entries), sizes, ridge, covariance == "pooled")
    return DISTANCES[metric](Pairs(as_tensor(queries), as_tensor(entries)), covariances).numpy()


@given(problems(), classifier_settings)
def test_each_episode_of_a_batch_has_the_oracles_distances(problem, settings):
    entries, labels, queries, random = problem
    batch = np.stack([entries, 50 * random.normal(size=entries.shape)])
    options = [settings[name] for name in ("metric", "covariance", "ridge")]
    found = measure(np.stack([queries] * 2), batch, np.bincount(labels).tolist(), *options)
    for episode, distances in zip(batch, found, strict=True):
        assert distances == pytest.approx(oracle.distances(queries, episode, labels, *options), 1e-6, 1e-9)


def test_a_class_gets_a_matrix_no_larger_than_its_entries_or_its_dimensions():
    entries = as_tensor(np.random.default_rng(0).normal(size=(2, 48, 30)))
    inverses = fit_covariances(entries, [8, 40], 0.01, pooled=False).inverses
    assert [inverse.factor.shape for inverse in inverses] == [(2, 8, 8), (2, 30, 30)]


@pytest.mark.parametrize(("rows", "tabled"), [(12, True), (5000, False)])
def test_a_pool_gives_each_episode_its_own_comparisons_with_a_table_or_without(rows, tabled):
    random = np.random.default_rng(0)
    vectors = as_tensor(random.normal(size=(rows, 7)))
    queries, entries = (torch.tensor(random.integers(rows, size=(9, count))) for count in (4, 6))
    pool = Pool(vectors, queries, entries)
    assert pool.tabled == tabled
    for comparison in (squared_distances, cosines):
        expected = comparison(vectors[queries[2:5]], vectors[entries[2:5]]).numpy()
        assert PooledPairs(pool, slice(2, 5)).compare(comparison).numpy() == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize(
    "entries",
    [
        [[0, 1, 4, 5], [4, 5, 2, 3]],
        [[0, 1, 2, 3], [4, 5, 6, 7]],
        [[0, 1, 2, 3], [1, 2, 4, 5]],
        [[0, 1, 2, 3], [4, 0, 1, 5]],
        [[1, 2, 5, 6], [5, 6, 3, 4]],
    ],
)
def test_a_table_gives_the_right_entries_however_their_runs_of_adjacent_rows_line_up(entries):
    vectors = as_tensor(np.random.default_rng(0).normal(size=(8, 3)))
    queries, entries = torch.tensor([[7, 0], [0, 3]]), torch.tensor(entries)
    found = Pool(vectors, queries, entries).look_up(cosines, slice(None))
    assert found.numpy() == pytest.approx(cosines(vectors[queries], vectors[entries]).numpy(), abs=1e-12)


@pytest.mark.parametrize("metric", DISTANCES)
@pytest.mark.parametrize("entries", [np.zeros((5, 3)), np.full((5, 3), 0.1), np.tri(5, 3, -3)])
def test_distances_are_finite_with_no_variance(entries, metric):
    assert np.isfinite(measure(np.tri(4, 3, -1)[None], entries[None], [1, 2, 2], metric)).all()


def test_distances_far_from_the_origin_keep_their_precision():
    points = np.random.default_rng(0).normal(size=(10, 4))
    found = squared_distances(as_tensor(points + 1e8), as_tensor(points + 1e8))
    assert found.numpy() == pytest.approx(cdist(points, points, "sqeuclidean"), abs=1e-6)


@pytest.mark.parametrize("metric", DISTANCES)
def test_prediction_is_one_tensor_graph_that_never_looks_at_a_value(metric):
    random = np.random.default_rng(0)
    dictionary = ConceptDictionary(5, metric, lda=False).fit(random.normal(size=(20, 6)), [0] * 4 + [1] * 16)

    class Predict(torch.nn.Module):
        def forward(self, queries):
            return dictionary.forward(queries)

    traced_on, queries = as_tensor(random.normal(size=(2, 9, 6)))
    assert torch.equal(torch.export.export(Predict(), (traced_on,)).module()(queries), Predict()(queries))


@given(problems())
def test_lda_projects_as_the_oracle_does_up_to_rotation(problem):
    entries, labels, queries, _ = problem
    centre, axes = discriminant_axes(entries, np.bincount(labels))
    ours, theirs = (queries - centre) @ axes.T, oracle.lda(entries, labels)(queries)
    assert ours.shape == theirs.shape
    assert ours @ ours.T == pytest.approx(theirs @ theirs.T, 1e-5, 1e-7)


def test_lda_keeps_only_the_axes_that_the_class_means_span():
    noise = np.random.default_rng(0).normal(size=(4, 3, 50))
    entries = noise - noise.mean(1, keepdims=True) + np.arange(4)[:, None, None]
    centre, axes = discriminant_axes(entries.reshape(12, 50), [3] * 4)
    assert axes.shape == (1, 50)
    assert pdist((entries.mean(1) - centre) @ axes.T).min() > 1
