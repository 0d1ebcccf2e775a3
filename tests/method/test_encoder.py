import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.utils.estimator_checks import parametrize_with_checks

from aristotelian import HierarchicalEncoder
from aristotelian.method.paper.unsupervised import _initial_centroids, vocabulary


def features(count, width):
    return 5 + np.random.default_rng(0).normal(size=(count, width)) * np.linspace(1, 4, width)


@parametrize_with_checks(
    [
        HierarchicalEncoder(1),
        HierarchicalEncoder(2),
        HierarchicalEncoder(3, n_words=4),
        HierarchicalEncoder(3, concatenate=False),
    ]
)
def test_conforms_to_scikit_learn(estimator, check):
    check(estimator)


def test_stage_1_changes_nothing():
    raw = features(5, 3)
    assert (HierarchicalEncoder(1).fit_transform(raw) == raw).all()


@pytest.mark.parametrize("shape", [(60, 20), (20, 60)])
def test_stage_2_is_pca(shape):
    raw = features(*shape)
    expected = PCA(7, svd_solver="full").fit(raw[5:]).transform(raw[:5])
    assert HierarchicalEncoder(2, 7).fit(raw[5:]).transform(raw[:5]) == pytest.approx(expected)


@pytest.mark.parametrize("concatenate", [True, False])
def test_stage_3_is_the_distances_to_k_means_centroids(concatenate):
    raw = features(60, 20)
    alphabet = PCA(7, svd_solver="full").fit_transform(raw)
    words = cdist(alphabet, KMeans(5, n_init=1, random_state=3).fit(alphabet).cluster_centers_)
    encoder = HierarchicalEncoder(3, 7, 5, concatenate, random_state=3)
    expected = np.hstack([alphabet, words]) if concatenate else words
    assert encoder.fit_transform(raw) == pytest.approx(expected, abs=1e-6)
    assert len(encoder.get_feature_names_out()) == expected.shape[1]


@pytest.mark.parametrize(
    ("raw", "sizes"),
    [
        (features(10, 40), (9, 10)),
        (features(10, 40).repeat(3, 0), (9, 10)),
        (features(200, 6), (6, 128)),
        # Rounding to float32 must not pass for further dimensions.
        ((1000 + features(50, 3) @ features(3, 30)).astype(np.float32), (3, 50)),
        (np.full((8, 5), 0.1), (1, 1)),
    ],
)
def test_sizes_are_capped_at_the_rank_and_the_distinct_points(raw, sizes):
    encoder = HierarchicalEncoder(3).fit(raw)
    assert (encoder.n_components_, encoder.n_words_) == sizes
    assert np.isfinite(encoder.transform(raw + 1)).all()


@pytest.mark.parametrize(("points", "words"), [(300, 128), (50, 7), (4100, 3)])
def test_the_vocabulary_is_scikit_learns_with_a_table_of_distances_or_without(points, words):
    alphabet = features(points, 12).astype(float)
    expected = KMeans(words, n_init=1, random_state=1).fit(alphabet).cluster_centers_
    assert vocabulary(alphabet, np.arange(points), words, 1) == pytest.approx(expected)


def test_rounding_does_not_choose_between_equally_good_seeds():
    random = np.random.default_rng(0)
    twins = random.normal(size=(12, 40)).repeat(2, 0) + 0.5 * random.normal(size=(24, 40))
    for seed in range(10):
        first, *others = (
            _initial_centroids(twins + shift, 20, np.random.RandomState(seed)) - shift for shift in (0, 0.1, 0.7)
        )
        assert all(other == pytest.approx(first) for other in others)
