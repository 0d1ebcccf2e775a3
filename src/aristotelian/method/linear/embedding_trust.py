"""How far a backbone's last embedding can be trusted with some images."""

import numpy as np
from sklearn.preprocessing import normalize

# The spreads between which the share rises from its least to its most. Patch means are all more alike than CLS tokens.
RAMPS = {"cls": (0.45, 0.75), "mean": (0.3, 0.6)}
_LEAST, _MOST = 0.1, 0.95
# The same for the part of the distance between classes that is not found within them, and the share that it can earn.
_SEPARATIONS, _MOST_BY_SEPARATION = (0.35, 0.55), 0.85


def last_share(embeddings: np.ndarray, pooling: str, most: float = _MOST) -> float:
    """Give the share of the blend that the (N, D) last embeddings earn by their spread, their mean cosine distance.

    A backbone spreads out images like those that it was trained on, and finds unusual ones all alike.
    """
    directions, count = normalize(embeddings.astype(np.float64)), len(embeddings)
    spread = 1 - (np.square(directions.sum(0)).sum() - count) / max(1, count * (count - 1))
    return float(np.interp(spread, RAMPS[pooling], (_LEAST, most)))


def separation_share(directions: np.ndarray, numbers: np.ndarray) -> float:
    """Give the share that (N, D) last embeddings of length 1 earn by how cleanly they separate the classes.

    Two kinds of flower have as small a spread as unusual images do, but the last embedding keeps them well apart.
    """
    sizes, sums = np.bincount(numbers), np.zeros((numbers.max() + 1, directions.shape[1]))
    np.add.at(sums, numbers, directions)
    in_class, pairs = np.square(sums).sum(), np.square(sizes).sum()
    if pairs in (len(numbers), len(numbers) ** 2):
        return _LEAST
    within = 1 - (in_class - len(numbers)) / (pairs - len(numbers))
    between = 1 - (np.square(sums.sum(0)).sum() - in_class) / (len(numbers) ** 2 - pairs)
    return float(np.interp(1 - within / max(between, 1e-9), _SEPARATIONS, (_LEAST, _MOST_BY_SEPARATION)))
