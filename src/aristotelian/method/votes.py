"""The vote of the k nearest entries, as pure tensor functions. Shapes are named as in `distances`."""

from collections.abc import Sequence

import torch
from torch import Tensor

from aristotelian.method.distances import METRICS, Dictionary, fit_covariances, squared_distances


def build_dictionary(
    entries: Tensor, sizes: Sequence[int], metrics: Sequence[str], covariance: str, ridge: float
) -> Dictionary:
    """All that `metrics` need to know about `entries`, (B, N, D)."""
    if "mahalanobis" not in metrics:
        return Dictionary(entries, tuple(sizes))
    return Dictionary(entries, tuple(sizes), fit_covariances(entries, sizes, ridge, covariance == "pooled"))


def vote_shares(queries: Tensor, dictionary: Dictionary, metrics: Sequence[str], k: int) -> list[Tensor]:
    """For each metric, (B, Q, classes) shares that sum to 1. The largest is the prediction, and is unique."""
    squared = squared_distances(queries, dictionary.entries)
    k = min(k, dictionary.entries.shape[1])
    return [_vote(METRICS[metric](queries, dictionary, squared), squared, dictionary.sizes, k) for metric in metrics]


def _vote(distances: Tensor, squared: Tensor, sizes: Sequence[int], k: int) -> Tensor:
    voters = _nearest(distances, squared, k)

    def total(values: Tensor) -> Tensor:
        parts = torch.where(voters, values, 0).split(list(sizes), -1)
        return torch.stack([part.sum(-1) for part in parts], -1)

    votes = total(torch.ones_like(distances[..., :1]))
    tied = leading = votes == votes.amax(-1, keepdim=True)
    for summed in (total(distances), total(squared.sqrt())):
        leading = leading & (summed == torch.where(leading, summed, torch.inf).amin(-1, keepdim=True))
    winner = leading & (leading.cumsum(-1) == 1)
    # Half a vote makes the winner of a tie the largest share, and reorders nothing else.
    votes = votes + 0.5 * (winner & (tied.sum(-1, keepdim=True) > 1))
    return votes / votes.sum(-1, keepdim=True)


def _nearest(distances: Tensor, squared: Tensor, k: int) -> Tensor:
    """A mask of exactly k entries: by distance, then by Euclidean distance, then by position."""
    limit = _kth_smallest(distances, k)
    rank = torch.where(distances < limit, -1, torch.where(distances == limit, squared, torch.inf))
    limit = _kth_smallest(rank, k)
    inside, level = rank < limit, rank == limit
    return inside | (level & (level.cumsum(-1) <= k - inside.sum(-1, keepdim=True)))


def _kth_smallest(values: Tensor, k: int) -> Tensor:
    return values.topk(k, largest=False).values[..., -1:]
