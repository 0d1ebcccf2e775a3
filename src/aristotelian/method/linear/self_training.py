"""Choose the unlabelled images that a classifier may learn from."""

import numpy as np

# In each round, the share of each class's unlabelled images that take its label.
ROUNDS = (0.2, 0.4, 0.6)
# What such an image weighs beside an example, at most.
_WEIGHT = 0.15
# An image is familiar if it is this much nearer to some example than the examples are to each other.
_NEARER = 0.15


def is_familiar(unlabelled: np.ndarray, examples: np.ndarray) -> np.ndarray:
    """Mark the (M, D) embeddings that may be of the examples' classes. The (N, D) `examples` have a length of 1."""
    count = len(examples)
    mean_cosine = (np.square(examples.sum(0)).sum() - count) / max(1, count * (count - 1))
    least = mean_cosine + _NEARER * (1 - mean_cosine)
    return (unlabelled @ examples.T.astype(unlabelled.dtype)).max(axis=1) > least * np.linalg.norm(unlabelled, axis=1)


def surest(scores: np.ndarray, share: float) -> tuple[np.ndarray, np.ndarray]:
    """Give the rows of (M, C) scores that have the widest margins in their predicted class, and those classes.

    Each class takes a `share` of its own images, so that a rare class is not filled up with those of others.
    """
    second, first = np.partition(scores, -2, axis=1)[:, -2:].T
    order, predicted = np.argsort(second - first, kind="stable"), scores.argmax(1)
    members = (order[predicted[order] == number] for number in range(scores.shape[1]))
    rows = np.concatenate([each[: int(np.ceil(share * len(each)))] for each in members])
    return rows, predicted[rows]


def trust(guessed: np.ndarray, numbers: np.ndarray) -> np.ndarray:
    """Weigh the images with `guessed` classes, so that those of a class never outweigh its examples."""
    return np.minimum(_WEIGHT, np.bincount(numbers)[guessed] / np.bincount(guessed)[guessed])
