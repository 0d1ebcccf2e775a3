"""The vote of the k nearest entries, as pure tensor functions. Shapes are named as in `pairs`."""

from collections.abc import Sequence

import torch
from torch import Tensor

from aristotelian.method.paper.pairs import Pairs


def vote_shares(distances: Tensor, pairs: Pairs, sizes: Sequence[int], k: int) -> Tensor:
    """Give (B, Q, classes) shares of the vote that sum to 1. The largest is the prediction, and is unique.

    The Euclidean distances of `pairs` break the last ties, and are not asked for until there is one.
    """
    classes = torch.tensor([number for number, size in enumerate(sizes) for _ in range(size)])
    voters = _nearest(distances, pairs, min(k, distances.shape[-1])).sort().values
    voted = classes.expand_as(distances).gather(-1, voters)

    def total(values: Tensor) -> Tensor:
        return values.new_zeros(*values.shape[:-1], len(sizes)).scatter_add(-1, voted, values)

    votes = total(torch.ones_like(voters, dtype=distances.dtype))
    tied = votes == votes.amax(-1, keepdim=True)
    leading = _least(total(distances.gather(-1, voters)), tied)
    if _may_be_any(leading.sum(-1) > 1):
        leading = _least(total(pairs.squared.gather(-1, voters).sqrt()), leading)
    winner = leading & (leading.cumsum(-1) == 1)
    # Half a vote makes the winner of a tie the largest share, and reorders nothing else.
    votes = votes + 0.5 * (winner & (tied.sum(-1, keepdim=True) > 1))
    return votes / votes.sum(-1, keepdim=True)


def _least(values: Tensor, among: Tensor) -> Tensor:
    return among & (values == torch.where(among, values, torch.inf).amin(-1, keepdim=True))


def _may_be_any(flags: Tensor) -> bool:
    """Say whether any flag may be set. An exported graph cannot look at its values, so there any may be."""
    return torch.compiler.is_exporting() or bool(flags.any())


def _nearest(distances: Tensor, pairs: Pairs, k: int) -> Tensor:
    """Find the positions of exactly k entries: by distance, then by Euclidean distance, then by position."""
    nearest = distances.topk(min(k + 1, distances.shape[-1]), largest=False)
    limit = nearest.values[..., k - 1 : k]
    if not _may_be_any(nearest.values[..., k:] == limit):
        return nearest.indices[..., :k]
    rank = torch.where(distances < limit, -1, torch.where(distances == limit, pairs.squared, torch.inf))
    limit = rank.topk(k, largest=False).values[..., -1:]
    inside, level = rank < limit, rank == limit
    chosen = inside | (level & (level.cumsum(-1) <= k - inside.sum(-1, keepdim=True)))
    return chosen.float().topk(k).indices
