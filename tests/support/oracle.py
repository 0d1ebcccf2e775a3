"""The method as docs/reviewer/method.md words it: one query and one entry at a time, with dense inverses."""

import numpy as np
from sklearn.covariance import ledoit_wolf


def residuals(entries, labels):
    return np.array([entry - entries[labels == label].mean(0) for entry, label in zip(entries, labels, strict=True)])


def lda(entries, labels):
    """The projection, as a function."""
    means = np.array([entries[labels == label].mean(0) for label in np.unique(labels)])
    variances, directions = np.linalg.eigh(ledoit_wolf(residuals(entries, labels), assume_centered=True)[0])
    whiten = directions / np.sqrt(variances)
    axes = np.linalg.svd((means - means.mean(0)) @ whiten)[2][: len(means) - 1]
    return lambda vectors: (vectors - means.mean(0)) @ whiten @ axes.T


def distances(queries, entries, labels, metric, covariance="class", ridge=0.01):
    deviations = residuals(entries, labels)
    strength = ridge * np.mean(deviations**2)
    result = np.empty((len(queries), len(entries)))
    for column, (entry, label) in enumerate(zip(entries, labels, strict=True)):
        own = deviations[labels == label] if covariance == "class" else deviations
        inverse = np.linalg.pinv(own.T @ own / len(own) + strength * np.eye(entries.shape[1]))
        for row, query in enumerate(queries):
            if metric == "cosine":
                value = round(1 - query @ entry / np.linalg.norm(query) / np.linalg.norm(entry), 12)
            elif metric == "euclidean" or strength == 0:
                value = np.linalg.norm(query - entry)
            else:
                value = (query - entry) @ inverse @ (query - entry)
            result[row, column] = value
    return result


def predict(queries, entries, labels, n_neighbors, metric, use_lda, covariance="class", ridge=0.01):
    if use_lda:
        projection = lda(entries, labels)
        queries, entries = projection(queries), projection(entries)
    far = distances(queries, entries, labels, metric, covariance, ridge)
    plain = distances(queries, entries, labels, "euclidean")
    predictions = []
    for row in range(len(queries)):
        voters = np.array(sorted(range(len(entries)), key=lambda i: (far[row, i], plain[row, i]))[:n_neighbors])
        standings = []
        for label in set(labels[voters]):
            own = voters[labels[voters] == label]
            standings.append((-len(own), far[row, own].sum(), plain[row, own].sum(), label))
        predictions.append(min(standings)[-1])
    return np.array(predictions)
