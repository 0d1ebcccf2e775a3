"""Distances from queries to a dictionary's entries, as pure tensor functions batched over episodes.

B counts episodes (1 for a single dictionary), N entries, Q queries and D dimensions. The entries of a class
are adjacent, and `sizes` says how many each class has.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor


class Covariances(NamedTuple):
    """The inverses of `S + lambda I`, one for each group of adjacent entries.

    A group with n >= D entries has the factor W, (B, D, D), where the inverse is `W'W`. One with fewer has
    the low-rank factor P, (B, n, D), where it is `(I - P'P) / lambda` by the Woodbury identity.
    `ridge` is lambda, (B, 1, 1). `flat`, of the same shape, marks a dictionary with no variance in any class.
    """

    sizes: tuple[int, ...]
    factors: tuple[Tensor, ...]
    ridge: Tensor
    flat: Tensor


class Dictionary(NamedTuple):
    """`entries` is (B, N, D). `covariances` are needed by the Mahalanobis distance alone."""

    entries: Tensor
    sizes: tuple[int, ...]
    covariances: Covariances | None = None


def squared_distances(queries: Tensor, entries: Tensor) -> Tensor:
    """(..., Q, D) and (..., N, D) to (..., Q, N)."""
    # The expanded square cancels badly far from the origin, so the origin moves to one of the entries.
    origin = entries[..., :1, :]
    queries, entries = queries - origin, entries - origin
    norms = queries.square().sum(-1).unsqueeze(-1) + entries.square().sum(-1).unsqueeze(-2)
    return (norms - 2 * queries @ entries.mT).clamp_min(0)


def fit_covariances(entries: Tensor, sizes: Sequence[int], ridge: float, pooled: bool) -> Covariances:
    """Each class's maximum-likelihood covariance, or their pooled one.

    lambda is `ridge` times the entries' mean squared deviation from their class means, per dimension.
    """
    residuals = torch.cat([part - part.mean(1, keepdim=True) for part in entries.split(list(sizes), 1)], 1)
    spread = residuals.square().mean((1, 2), keepdim=True)
    # Equal entries still differ from their mean by rounding, which must not pass for a covariance.
    rounding = (64 * torch.finfo(entries.dtype).eps) ** 2 * entries.square().mean((1, 2), keepdim=True)
    flat = spread <= rounding
    strength = torch.where(flat, 1, ridge * spread)
    groups = (sum(sizes),) if pooled else tuple(sizes)
    factors = tuple(_factor(part, strength) for part in residuals.split(list(groups), 1))
    return Covariances(groups, factors, strength, flat)


def _factor(residuals: Tensor, ridge: Tensor) -> Tensor:
    count, dimensions = residuals.shape[1:]
    identity = torch.eye(min(count, dimensions), dtype=residuals.dtype, device=residuals.device)
    if count < dimensions:
        root = torch.linalg.cholesky(residuals @ residuals.mT + count * ridge * identity)
        return torch.linalg.solve_triangular(root, residuals, upper=False)
    root = torch.linalg.cholesky(residuals.mT @ residuals / count + ridge * identity)
    return torch.linalg.solve_triangular(root, identity, upper=False)


def mahalanobis(queries: Tensor, dictionary: Dictionary, squared: Tensor) -> Tensor:
    """`(q - x)' (S + lambda I)^-1 (q - x)`, with S the covariance of x's class; Euclidean if none varies."""
    assert dictionary.covariances is not None
    sizes, factors, ridge, flat = dictionary.covariances
    groups = zip(dictionary.entries.split(list(sizes), 1), squared.split(list(sizes), 2), factors, strict=True)
    forms = []
    for entries, plain, factor in groups:
        along = squared_distances(queries @ factor.mT, entries @ factor.mT)
        low_rank = factor.shape[1] < factor.shape[2]
        forms.append((plain - along).clamp_min(0) / ridge if low_rank else along)
    return torch.where(flat, squared.sqrt(), torch.cat(forms, 2))


def euclidean(queries: Tensor, dictionary: Dictionary, squared: Tensor) -> Tensor:
    return squared.sqrt()


def cosine(queries: Tensor, dictionary: Dictionary, squared: Tensor) -> Tensor:
    """One less the cosine. A zero vector is at distance 1 from everything."""
    similarity = _unit(queries) @ _unit(dictionary.entries).mT
    # Entries on one ray are equally distant, and rounding errors must not rank them.
    grain = 1024 * torch.finfo(similarity.dtype).eps
    return ((1 - similarity) / grain).round().clamp_min(0) * grain


def _unit(vectors: Tensor) -> Tensor:
    lengths = vectors.square().sum(-1, keepdim=True).sqrt()
    return vectors / torch.where(lengths > 0, lengths, 1)


# Each takes the queries (B, Q, D), the dictionary and their squared Euclidean distances, and gives (B, Q, N).
METRICS: dict[str, Callable[[Tensor, Dictionary, Tensor], Tensor]] = {
    "mahalanobis": mahalanobis,
    "euclidean": euclidean,
    "cosine": cosine,
}
