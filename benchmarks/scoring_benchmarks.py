"""The benchmarks that score features. These are made up, with the falling spectrum that real ones have."""

from functools import partial

import numpy as np
import scipy.linalg
from benchmark import Benchmark
from episodes import predict_episodes
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.cluster import KMeans
from sklearn.covariance import LedoitWolf
from sklearn.decomposition import PCA
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

from aristotelian import ConceptDictionary
from aristotelian.method.threads import map_on_threads
from aristotelian.protocols.sweep import encodings

WIDTH, RIDGE = 1024, 0.01
# As in the `laptop` study: 20 classes of 40 images.
CLASSES, PER_CLASS, VIEWS, EPISODES, WAYS, SHOTS, QUERIES, K = 20, 40, 8, 600, 5, 5, 15, 15
DENSE_EPISODES = 30
# As in the paper's sweep of PathMNIST.
LAYERS, SWEPT_CLASSES, UNLABELLED, LABELLED, EVALUATED, SIZES = 25, 9, 1000, 9 * 64, 200, [64, 128, 256, 512]
PEER_LAYERS = 3


def made_up(labels: np.ndarray, seed: int) -> np.ndarray:
    random = np.random.default_rng(seed)
    points = random.normal(size=(len(labels), WIDTH)) + 0.4 * random.normal(size=(labels.max() + 1, WIDTH))[labels]
    return (points / np.sqrt(np.arange(1, WIDTH + 1))).astype(np.float32)


def dense_mahalanobis(entries: np.ndarray, labels: np.ndarray, queries: np.ndarray) -> np.ndarray:
    groups = [entries[labels == label].astype(float) for label in np.unique(labels)]
    residuals = [group - group.mean(0) for group in groups]
    ridge, distances = RIDGE * np.mean(np.concatenate(residuals) ** 2) * np.eye(entries.shape[1]), []
    for group, part in zip(groups, residuals, strict=True):
        root = scipy.linalg.cholesky(part.T @ part / len(part) + ridge, lower=True, check_finite=False)
        white = scipy.linalg.solve_triangular(root, np.r_[queries, group].T, lower=True, check_finite=False).T
        asked, held = white[: len(queries)], white[len(queries) :]
        distances.append((asked**2).sum(1)[:, None] + (held**2).sum(1) - 2 * asked @ held.T)
    return np.concatenate(distances, 1)


def dense_votes(entries: np.ndarray, labels: np.ndarray, queries: np.ndarray, k: int) -> np.ndarray:
    """(Q, classes) counts."""
    voters = np.sort(labels)[dense_mahalanobis(entries, labels, queries).argsort(1)[:, :k]]
    return (voters[..., None] == np.unique(labels)).sum(1)


def among_the_leaders(predicted: np.ndarray, votes: np.ndarray) -> float:
    """The share of our predictions that have the peer's most votes. Only we break ties by distance."""
    return np.mean(np.take_along_axis(votes, predicted[..., None], -1)[..., 0] == votes.max(-1))


def episodes(metric: str) -> Benchmark:
    random, rows = np.random.default_rng(0), np.arange(CLASSES * PER_CLASS * VIEWS).reshape(CLASSES, PER_CLASS, VIEWS)
    features, labels = made_up(rows.ravel() // (PER_CLASS * VIEWS), 0), np.arange(WAYS).repeat(SHOTS * VIEWS)
    drawn = np.array([[random.permutation(way) for way in random.permutation(rows)[:WAYS]] for _ in range(EPISODES)])
    support, queries = drawn[:, :, :SHOTS].reshape(EPISODES, WAYS, -1), drawn[:, :, -QUERIES:, 0]
    count = DENSE_EPISODES if metric == "mahalanobis" else EPISODES

    def votes(episode: int) -> np.ndarray:
        entries, asked = features[support[episode].ravel()], features[queries[episode].ravel()]
        if metric == "mahalanobis":
            return dense_votes(entries, labels, asked, K)
        return KNeighborsClassifier(K, metric=metric).fit(entries, labels).predict_proba(asked)

    def check(ours: np.ndarray, theirs: np.ndarray) -> None:
        assert among_the_leaders(ours.reshape(EPISODES, -1)[:count], theirs) > 0.9999

    settings = {"n_neighbors": K, "covariance": "class", "ridge": RIDGE}
    ours = partial(predict_episodes, features, support, queries, [metric], **settings)
    return Benchmark(
        ours,
        lambda: np.array([votes(episode) for episode in range(count)]),
        check,
        peer_share=count / EPISODES,
        precisions=("fp64", "fp64" if metric == "mahalanobis" else "fp32"),
    )


class Whitened(TransformerMixin, BaseEstimator):
    """The method's LDA from scikit-learn's parts. Its own LDA shrinks each class apart, and gives other axes."""

    def fit(self, X: np.ndarray, y: np.ndarray) -> "Whitened":
        means = np.stack([X[y == label].mean(0) for label in np.unique(y)])
        root = np.linalg.cholesky(LedoitWolf(store_precision=False, assume_centered=True).fit(X - means[y]).covariance_)
        self.white_ = scipy.linalg.solve_triangular(root, np.eye(len(root)), lower=True).T
        self.span_ = PCA(len(means) - 1).fit(means @ self.white_)
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        return self.span_.transform(X @ self.white_)


def sweep(cores: int) -> Benchmark:
    labels = np.arange(UNLABELLED + EVALUATED) % SWEPT_CLASSES
    layers, fitted = [made_up(labels, seed) for seed in range(LAYERS)], labels[:LABELLED]

    def predictions(raw: np.ndarray) -> list[np.ndarray]:
        each = (encoded for _, encoded in encodings(raw, np.arange(UNLABELLED), SIZES, SIZES, 512, 0))
        return [ConceptDictionary(3).fit(rows[:LABELLED], fitted).predict(rows[UNLABELLED:]) for rows in each]

    def ours() -> np.ndarray:
        return np.concatenate(list(map_on_threads(predictions, layers, cores)))

    def peer() -> np.ndarray:
        votes = []
        for raw in layers[:PEER_LAYERS]:
            raw, pca = raw.astype(float), partial(PCA, svd_solver="covariance_eigh")
            words = ([pca(512), KMeans(size, n_init=1, random_state=0)] for size in SIZES)
            for steps in (["passthrough"], *([pca(size)] for size in SIZES), *words):
                encoded = make_pipeline(*steps).fit(raw[:UNLABELLED]).transform(raw)
                concepts = Whitened().fit(encoded[:LABELLED], fitted).transform(encoded)
                votes.append(dense_votes(concepts[:LABELLED], fitted, concepts[UNLABELLED:], 3))
        return np.array(votes)

    def check(mine: np.ndarray, theirs: np.ndarray) -> None:
        assert among_the_leaders(mine[: len(theirs)], theirs) > 0.99

    return Benchmark(
        ours,
        peer,
        check,
        rounds=1,
        peer_share=PEER_LAYERS / LAYERS,
        warm=False,
        threads=cores,
        precisions=("fp64", "fp64"),
    )
