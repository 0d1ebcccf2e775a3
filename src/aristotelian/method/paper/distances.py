"""Distances from queries to a dictionary's entries, as pure tensor functions batched over episodes.

Shapes are named as in `pairs`. The entries of a class are adjacent, and `sizes` says how many each class has.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from aristotelian.method.paper.pairs import Pairs, cosines, squared_distances


class Inverse(NamedTuple):
    """`(S + lambda I)^-1` for a group of n entries, whose deviations from their class means are the rows of R.

    With n >= D, `factor` is W, (B, D, D), and the inverse is `W'W`. With fewer it is M, (B, n, n), and the inverse is
    `(I - R'M'MR) / lambda` by the Woodbury identity. `anchors` are the entries as `mahalanobis` maps a query.
    """

    factor: Tensor
    anchors: Tensor


class Covariances(NamedTuple):
    """A dictionary's inverse covariances: one for each class, or one for all.

    `ridge` is lambda, (B, 1, 1). `flat`, of the same shape, marks a dictionary with no variance in any class.
    """

    inverses: tuple[Inverse, ...]
    ridge: Tensor
    flat: Tensor
    dimensions: int


def fit_covariances(entries: Tensor, sizes: Sequence[int], ridge: float, pooled: bool) -> Covariances:
    """Fit and invert each class's maximum-likelihood covariance, or their pooled one.

    lambda is `ridge` times the entries' mean squared deviation from their class means, per dimension.
    """
    _, count, dimensions = entries.shape
    groups = entries.split(list(sizes), 1)
    means = [group.mean(1, keepdim=True) for group in groups]
    residuals = [group - mean for group, mean in zip(groups, means, strict=True)]
    if pooled:
        groups, residuals = (entries,), [torch.cat(residuals, 1)]
    grams = [part @ part.mT if part.shape[1] < dimensions else part.mT @ part for part in residuals]
    spread = torch.cat([gram.diagonal(0, 1, 2) for gram in grams], 1).sum(1).view(-1, 1, 1) / (count * dimensions)
    # Equal entries still differ from their mean by rounding, which must not pass for a covariance.
    rounding = (64 * torch.finfo(entries.dtype).eps) ** 2 * torch.cat(means, 1).square().mean((1, 2), keepdim=True)
    flat = spread <= rounding
    strength = torch.where(flat, 1, ridge * spread)
    inverses = []
    for group, gram in zip(groups, grams, strict=True):
        size, identity = group.shape[1], torch.eye(gram.shape[1], dtype=gram.dtype)
        root = torch.linalg.cholesky(gram + size * strength * identity)
        factor = torch.linalg.solve_triangular(root, identity, upper=False)
        if size >= dimensions:
            inverses.append(Inverse(factor * size**0.5, group @ factor.mT * size**0.5))
            continue
        # R(q - x) is -1/2 of the change in squared distance to each entry from x to q, less its class's mean change.
        # So this factor takes squared distances, and nothing after it depends on D.
        blocks = factor.split(list(sizes) if pooled else size, 2)
        factor = torch.cat([block.mean(2, keepdim=True) - block for block in blocks], 2) / 2
        lengths = gram.diagonal(0, 1, 2).unsqueeze(1)
        within = squared_distances(group, group) if pooled else lengths + lengths.mT - 2 * gram
        inverses.append(Inverse(factor, within @ factor.mT))
    return Covariances(tuple(inverses), strength, flat, dimensions)


def mahalanobis(pairs: Pairs, covariances: Covariances | None) -> Tensor:
    """Measure `(q - x)' (S + lambda I)^-1 (q - x)`, with S the covariance of x's class; Euclidean if none varies."""
    assert covariances is not None
    inverses, ridge, flat, dimensions = covariances
    groups = pairs.squared.split([anchors.shape[1] for _, anchors in inverses], 2)
    forms = []
    for plain, (factor, anchors) in zip(groups, inverses, strict=True):
        if anchors.shape[1] < dimensions:
            forms.append((plain - squared_distances(plain @ factor.mT, anchors)).clamp_min(0) / ridge)
        else:
            forms.append(squared_distances(pairs.queries @ factor.mT, anchors))
    return torch.where(flat, pairs.squared.sqrt(), torch.cat(forms, 2))


def euclidean(pairs: Pairs, covariances: Covariances | None) -> Tensor:
    return pairs.squared.sqrt()


def cosine(pairs: Pairs, covariances: Covariances | None) -> Tensor:
    """Measure one less the cosine. A zero vector is at distance 1 from everything."""
    similarity = pairs.compare(cosines)
    # Entries on one ray are equally distant, and rounding errors must not rank them.
    grain = 1024 * torch.finfo(similarity.dtype).eps
    return ((1 - similarity) / grain).round_().clamp_min_(0).mul_(grain)


# Each gives (B, Q, N). Only the Mahalanobis distance reads the covariances.
DISTANCES: dict[str, Callable[[Pairs, Covariances | None], Tensor]] = {
    "mahalanobis": mahalanobis,
    "euclidean": euclidean,
    "cosine": cosine,
}
