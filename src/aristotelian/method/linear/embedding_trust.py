"""How far a backbone's last embedding can be trusted with some images, judged without their labels."""

import numpy as np
from sklearn.preprocessing import normalize

# The spreads between which the share rises from its least to its most. Patch means are all more alike than CLS tokens.
RAMPS = {"cls": (0.45, 0.75), "mean": (0.3, 0.6)}
_LEAST, _MOST = 0.1, 0.95


def last_share(embeddings: np.ndarray, pooling: str) -> float:
    """Give the share of the blend that the (N, D) last embeddings earn by their spread, their mean cosine distance.

    A backbone spreads out images like those that it was trained on, and finds unusual ones all alike.
    """
    directions, count = normalize(embeddings.astype(np.float64)), len(embeddings)
    spread = 1 - (np.square(directions.sum(0)).sum() - count) / max(1, count * (count - 1))
    return float(np.interp(spread, RAMPS[pooling], (_LEAST, _MOST)))
