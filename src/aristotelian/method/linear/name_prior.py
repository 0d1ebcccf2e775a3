"""Class scores from the classes' names, as far as the examples bear those out."""

import numpy as np

# Unrelated names have a squared z-score of 1 on average. Names count only by how far they exceed this one.
_CHANCE = 3
# With this many examples in a class, its name counts half as much as with none.
_WORTH = 4


def name_weights(centred: np.ndarray, targets: np.ndarray, names: np.ndarray) -> np.ndarray:
    """Find the (D, C) weights that score an image by its cosine with each class's name.

    `centred` are the examples' (N, D) embeddings in the space of the (C, D) `names`, and `targets` their centred
    one-hot labels. The cosines are scaled by their least-squares fit to those, with James and Stein's shrinkage.
    """
    count, classes = targets.shape
    named = names.any(axis=1, keepdims=True)
    directions = (named * (names - names.sum(0) / max(1, named.sum()))).T
    cosines = centred @ directions
    agreement, energy = np.vdot(cosines, targets), np.vdot(cosines, cosines)
    if agreement <= 0:
        return np.zeros_like(directions)
    squared_z = agreement**2 / (energy * np.vdot(targets, targets)) * (count - 1) * (classes - 1)
    trust = max(0, 1 - _CHANCE / squared_z) * _WORTH / (_WORTH + count / classes)
    return trust * agreement / energy * directions
