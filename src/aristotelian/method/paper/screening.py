"""Euclidean and cosine votes in float32, for the queries whose vote is too clear for rounding to change it.

Float32 halves the cost of the distances, and NumPy sorts it several times faster than torch finds the nearest entries.
The few queries that are left in doubt are voted on in float64. Shapes are named as in `pairs`.
"""

import numpy as np
import torch
from torch import Tensor

from aristotelian.method.paper.distances import DISTANCES
from aristotelian.method.paper.pairs import Pairs, Pool, PooledPairs
from aristotelian.method.paper.votes import class_totals, shares_of, vote_among
from aristotelian.method.tensors import as_tensor

_FLOAT32 = torch.finfo(torch.float32)


def can_screen(metric: str) -> bool:
    """A program may have let torch round float32 products to bf16, which the margins here do not allow for."""
    precision = torch.backends.mkldnn.matmul.fp32_precision  # type: ignore[attr-defined]
    return metric in ("euclidean", "cosine") and precision in ("ieee", "none")


class Screen:
    """Episodes as in `Pool`, whose entries are those of `ways` classes of one size, class by class."""

    def __init__(self, vectors: np.ndarray, queries: Tensor, entries: Tensor, ways: int, metric: str) -> None:
        self._vectors, self._ways, self._metric = vectors, ways, metric
        points = torch.from_numpy(vectors.astype(np.result_type(vectors, np.float32), order="C"))
        if metric == "cosine":
            # Between unit vectors, the squared distance is twice the cosine distance. NaN puts an episode in doubt.
            lengths = points.norm(dim=1, keepdim=True)
            points /= lengths.where((lengths > 1e-15) & (lengths < 1e15), torch.nan)
        # Rounding errors grow with the distance from the origin.
        points = points.sub_(points[queries[0]].mean(0)).float()
        self._pool, self._lengths = Pool(points, queries, entries), points.norm(dim=1).square()
        self._classes = torch.arange(ways, dtype=torch.int32).repeat_interleave(entries.shape[1] // ways)
        self._class_bits = (1 << (ways - 1).bit_length()) - 1

    def vote(self, episodes: slice, k: int) -> Tensor | None:
        """Give what `vote_shares` would, or None if so much is in doubt that float64 alone would be quicker."""
        queries, entries, k = self._pool.queries[episodes], self._pool.entries[episodes], min(k, len(self._classes))
        # A distance's last bits give way to its entry's class, so that sorting carries the class along.
        keys = PooledPairs(self._pool, episodes).compare(_without_query_lengths)
        keys.view(torch.int32).bitwise_and_(~self._class_bits).bitwise_or_(self._classes)
        nearest = torch.from_numpy(np.sort(keys.numpy())[..., : k + 1].copy())
        lengths = self._lengths[queries, None]
        error = self._error(nearest, lengths + self._lengths[entries].amax(1).view(-1, 1, 1))
        # No entry beyond this limit can be a voter.
        limit = nearest[..., k - 1 : k] + 2 * error
        shares, decided = self._count(nearest[..., :k], lengths, error)
        doubtful = (~(decided & (nearest[..., k:] > limit).all(-1) & limit[..., 0].isfinite())).nonzero(as_tuple=True)
        if len(doubtful[0]):
            width = int((~(keys[doubtful] > limit[doubtful])).sum(-1).max())
            if len(doubtful[0]) * width > entries.numel():
                return None
            places = keys[doubtful].topk(width, largest=False).indices.sort().values
            rows = queries[doubtful][:, None], entries[doubtful[0]].gather(1, places)
            pairs = Pairs(*(as_tensor(self._vectors[each.numpy()]) for each in rows))
            classes = self._classes[places].long()[:, None]
            shares[doubtful] = vote_among(DISTANCES[self._metric](pairs, None), pairs, classes, self._ways, k)[:, 0]
        return shares

    def _count(self, keys: Tensor, lengths: Tensor, error: Tensor) -> tuple[Tensor, Tensor]:
        """Give the shares for the voters' `keys`, and mark the queries that have no tie, or one that is clearly won."""
        classes = (keys.view(torch.int32) & self._class_bits).clamp_max_(self._ways - 1).long()
        votes = class_totals(torch.ones(1, dtype=torch.float64).expand(classes.shape), classes, self._ways)
        leading = votes == votes.amax(-1, keepdim=True)
        tie = leading.sum(-1) > 1
        tied = tie.nonzero(as_tuple=True)
        squared, slack = keys[tied].double() + lengths[tied], error[tied]
        bounds = torch.stack([squared - slack, squared + slack]).clamp_min_(0)
        distances = bounds if self._metric == "cosine" else bounds.sqrt_()
        least, most = (
            class_totals(each, classes[tied], self._ways).where(leading[tied], torch.inf) for each in distances
        )
        winners = torch.zeros_like(leading).index_put_(tied, least <= most.amin(-1, keepdim=True))
        return shares_of(votes, winners), winners.sum(-1) == tie

    def _error(self, keys: Tensor, lengths: Tensor) -> Tensor:
        """How far sorted `keys` may be off, if no pair's squared lengths add up to more than `lengths`.

        Rounding errors of either sign add up as the root of their number. This allows five times their deviation in the
        worst case, which is a sum whose first term is nearly all of it.
        """
        dimensions = self._pool.vectors.shape[1]
        error = (dimensions**0.5 + 4) * lengths + self._class_bits * keys[..., -1:].maximum(-keys[..., :1])
        if self._metric == "cosine":  # The unit vectors were rounded before they were centred.
            error += 4 * lengths.sqrt() + 64 * _FLOAT32.eps
        return _FLOAT32.eps * error + dimensions * _FLOAT32.tiny


def _without_query_lengths(queries: Tensor, entries: Tensor) -> Tensor:
    """The squared distances minus each query's squared length, which does not affect their order."""
    return ((-2 * queries) @ entries.mT).add_(entries.norm(dim=-1).square().unsqueeze(-2))
