"""Equations 2 to 6, as pure tensor functions of the fitted arrays."""

import torch
from torch import Tensor

from aristotelian.method.paper.pairs import squared_distances


def project(vectors: Tensor, centre: Tensor, axes: Tensor) -> Tensor:
    """Project (N, Z) onto the rows of `axes`, (A, Z): PCA's Equation 2, and LDA's Equation 6 with a centre."""
    return (vectors - centre) @ axes.mT


def full_encoding(alphabet: Tensor, centroids: Tensor, concatenate: bool) -> Tensor:
    """Measure (N, A) against the (V, A) centroids (Equations 3 and 4), and prepend `alphabet` if asked (5)."""
    words = squared_distances(alphabet, centroids).sqrt()
    return torch.cat([alphabet, words], -1) if concatenate else words
