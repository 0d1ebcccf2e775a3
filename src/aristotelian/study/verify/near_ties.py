"""Find the queries whose hit could change with the rounding of their features."""

from collections.abc import Callable

import numpy as np

DRAWS = 100

# In results/benchmarks/precision.csv, bf16 keeps a cosine of 0.9988 with fp32 on CIFAR-FS, about the features' mean.
# That is an error of sqrt(2 * 0.0012) = 5% of their spread. It is doubled, since other backbones are deeper.
_ROUNDED = 0.1
# float32 has 16 more bits than bf16, so this is ample for sums that are taken in another order.
_EXACT = 0.001


def allowed_error(*precisions: str) -> float:
    """Give the error that runs in these precisions may have between them, as a share of the features' spread."""
    return _EXACT if set(precisions) == {"fp32"} else _ROUNDED


def near_ties(hits_of: Callable[[np.ndarray], np.ndarray], features: np.ndarray, error: float) -> np.ndarray:
    """Mark each hit that changes in any of `DRAWS` draws of Gaussian noise on the (N, Z) `features`.

    The noise has the features' own covariance, times `error` squared. Noise that is alike in all Z directions would
    hardly change a distance, whereas a network's rounding passes through the same layers as its signal.
    """
    random, hits = np.random.default_rng(0), hits_of(features)
    deviations = (features - features.mean(axis=0)) * error / np.sqrt(len(features))
    noises = (random.standard_normal((len(features), len(features))) @ deviations for _ in range(DRAWS))
    return np.any([hits_of(features + noise) != hits for noise in noises], axis=0)
