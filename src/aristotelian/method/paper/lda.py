"""Linear discriminant analysis that stays finite with fewer samples than dimensions (Equation 6)."""

from collections.abc import Sequence

import numpy as np
import scipy.linalg

_EPSILON = np.finfo(np.float64).eps
# Ledoit and Wolf's estimate is zero for some tiny samples whose covariance is still singular.
_LEAST_SHRINKAGE = 1e-8


def discriminant_axes(entries: np.ndarray, sizes: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
    """Find the centre (D,) and the axes (m, D), m < classes, for (N, D) entries whose classes are adjacent.

    The axes whiten by the Ledoit-Wolf covariance within classes, and span the whitened class means.
    """
    means = np.stack([part.mean(axis=0) for part in np.split(entries, np.cumsum(sizes)[:-1])])
    residuals = entries - np.repeat(means, sizes, axis=0)
    centre = means.mean(axis=0)
    rounding = (64 * _EPSILON) ** 2 * np.square(entries).mean()
    if np.square(means - centre).mean() <= rounding:
        return centre, np.zeros((1, len(centre)))
    varied = np.square(residuals).mean() > rounding
    root = scipy.linalg.cholesky(_ledoit_wolf(residuals), lower=True) if varied else np.eye(len(centre))
    whitened = scipy.linalg.solve_triangular(root, (means - centre).T, lower=True)
    basis, lengths, _ = np.linalg.svd(whitened, full_matrices=False)
    rank = min(np.count_nonzero(lengths > np.sqrt(_EPSILON) * lengths[0]), len(means) - 1)
    return centre, scipy.linalg.solve_triangular(root, basis[:, :rank], lower=True, trans="T").T


def _ledoit_wolf(residuals: np.ndarray) -> np.ndarray:
    """Estimate the covariance as scikit-learn does, but from one Gram matrix and not three: a sweep fits thousands."""
    count, dimensions = residuals.shape
    covariance = residuals.T @ residuals / count
    variance = np.trace(covariance) / dimensions
    energy = np.square(covariance).sum()
    dispersion = energy - dimensions * variance**2
    error = (np.square(np.square(residuals).sum(axis=1)).mean() - energy) / count
    shrinkage = np.clip(error / dispersion, _LEAST_SHRINKAGE, 1) if dispersion > 0 else 1
    covariance *= 1 - shrinkage
    covariance[np.diag_indices(dimensions)] += shrinkage * variance
    return covariance
