"""Partial whitening of one column of features, from its principal axes."""

import numpy as np
import scipy.linalg

# A feature's variance is raised by this share of the mean variance before it is divided out.
_SHRINKAGE = 0.5
# Whitening is never stronger than it is with this many examples, or many examples would magnify mere noise.
_MOST_EXAMPLES = 200
# Axes with less than this share of the total variance are rounding error.
_NEGLIGIBLE = 1e-6


def whitening(centred: np.ndarray, examples: int | None = None) -> np.ndarray:
    """Find the (D, R) projection that partly whitens (N, D) centred rows, and gives them a mean squared length of 1.

    Features are first standardised. Then each principal axis is divided by the root of its variance plus a floor, so
    that a few strong axes, such as brightness, do not hide the rest. R is at most the smaller of N and D.
    If only some of the rows are `examples`, their number sets the floor.
    """
    count, width = centred.shape
    variances = np.einsum("ij,ij->j", centred, centred)
    if not variances.any():
        return np.zeros((width, 1), centred.dtype)
    scale = np.sqrt(variances + _SHRINKAGE * variances.mean())
    rows = centred / scale
    energies, axes = scipy.linalg.eigh(rows @ rows.T if count < width else rows.T @ rows, driver="evd")
    kept = energies > _NEGLIGIBLE * energies.sum()
    energies, axes = energies[kept], axes[:, kept]
    if count < width:
        axes = rows.T @ axes / np.sqrt(energies)
    divisors = energies + energies.sum() / min(examples or count, _MOST_EXAMPLES)
    return axes / scale[:, None] / np.sqrt(divisors * (energies / divisors).sum() / count)
