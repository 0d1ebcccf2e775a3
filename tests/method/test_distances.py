import numpy as np
import pytest
import torch
from hypothesis import given
from scipy.spatial.distance import cdist, pdist
from support import oracle
from support.problems import classifier_settings, problems

from aristotelian.method.distances import METRICS, squared_distances
from aristotelian.method.lda import discriminant_axes
from aristotelian.method.tensors import as_tensor
from aristotelian.method.votes import build_dictionary, vote_shares


def measure(queries, entries, sizes, metric, covariance="class", ridge=0.01):
    dictionary = build_dictionary(as_tensor(entries), sizes, [metric], covariance, ridge)
    squared = squared_distances(as_tensor(queries), dictionary.entries)
    return METRICS[metric](as_tensor(queries), dictionary, squared).numpy()


@given(problems(), classifier_settings)
def test_each_episode_of_a_batch_has_the_oracles_distances(problem, settings):
    entries, labels, queries, random = problem
    batch = np.stack([entries, 50 * random.normal(size=entries.shape)])
    options = [settings[name] for name in ("metric", "covariance", "ridge")]
    found = measure(np.stack([queries] * 2), batch, np.bincount(labels).tolist(), *options)
    for episode, distances in zip(batch, found, strict=True):
        assert distances == pytest.approx(oracle.distances(queries, episode, labels, *options), 1e-6, 1e-9)


def test_a_class_with_fewer_entries_than_dimensions_gets_no_square_matrix():
    entries = as_tensor(np.random.default_rng(0).normal(size=(2, 48, 30)))
    covariances = build_dictionary(entries, [8, 40], ["mahalanobis"], "class", 0.01).covariances
    assert [factor.shape for factor in covariances.factors] == [(2, 8, 30), (2, 30, 30)]


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("entries", [np.zeros((5, 3)), np.full((5, 3), 0.1), np.tri(5, 3, -3)])
def test_distances_are_finite_with_no_variance(entries, metric):
    assert np.isfinite(measure(np.tri(4, 3, -1)[None], entries[None], [1, 2, 2], metric)).all()


def test_distances_far_from_the_origin_keep_their_precision():
    points = np.random.default_rng(0).normal(size=(10, 4))
    found = squared_distances(as_tensor(points + 1e8), as_tensor(points + 1e8))
    assert found.numpy() == pytest.approx(cdist(points, points, "sqeuclidean"), abs=1e-6)


@pytest.mark.parametrize("metric", METRICS)
def test_prediction_is_one_tensor_graph_that_never_looks_at_a_value(metric):
    random = np.random.default_rng(0)
    dictionary = build_dictionary(as_tensor(random.normal(size=(1, 20, 6))), [4, 16], [metric], "class", 0.01)

    class Predict(torch.nn.Module):
        def forward(self, queries):
            return vote_shares(queries, dictionary, [metric], 5)[0]

    traced_on, queries = as_tensor(random.normal(size=(2, 1, 9, 6)))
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
