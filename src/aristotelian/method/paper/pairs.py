"""Queries against entries: the comparisons that every metric starts from, each made once.

B counts episodes (1 for a single dictionary), N entries, Q queries and D dimensions.
"""

from collections.abc import Callable
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

Pairwise = Callable[[Tensor, Tensor], Tensor]

# The largest table that a pool keeps, at 8 bytes a pair.
_MOST_PAIRS = 1 << 25


def squared_distances(queries: Tensor, entries: Tensor) -> Tensor:
    """Measure the (..., Q, N) squared distances between (..., Q, D) and (..., N, D)."""
    # The expanded square cancels badly far from the origin, so the origin moves to one of the entries.
    origin = entries[..., :1, :]
    queries, entries = queries - origin, entries - origin
    products = (queries @ entries.mT).mul_(-2)
    return products.add_(_squared_lengths(queries)).add_(_squared_lengths(entries).mT).clamp_min_(0)


def cosines(queries: Tensor, entries: Tensor) -> Tensor:
    """Measure the (..., Q, N) cosines. A zero vector's are all 0."""
    return unit(queries) @ unit(entries).mT


def unit(vectors: Tensor) -> Tensor:
    lengths = _squared_lengths(vectors).sqrt()
    return vectors / torch.where(lengths > 0, lengths, 1)


def _squared_lengths(vectors: Tensor) -> Tensor:
    return vectors.square().sum(-1, keepdim=True)


class Pairs:
    """Queries, (B, Q, D), and entries, (B, N, D), whose comparisons are (B, Q, N)."""

    def __init__(self, queries: Tensor, entries: Tensor) -> None:
        self.queries, self.entries = queries, entries

    def compare(self, pairwise: Pairwise) -> Tensor:
        return pairwise(self.queries, self.entries)

    @cached_property
    def squared(self) -> Tensor:
        return self.compare(squared_distances)


def _distinct(rows: Tensor) -> tuple[Tensor, Tensor]:
    """Find the distinct rows and the inverse, as `torch.unique` does, but ten times faster, by counting."""
    used = rows.reshape(-1).bincount() > 0
    return used.nonzero()[:, 0], (used.cumsum(0) - 1).index_select(0, rows.reshape(-1)).view(rows.shape)


class Pool:
    """Episodes whose `queries`, (E, Q), and `entries`, (E, N), are rows of `vectors`.

    Episodes from a small pool meet the same pairs again and again, so one table of all pairs then serves them all.
    """

    def __init__(self, vectors: Tensor, queries: Tensor, entries: Tensor) -> None:
        self.vectors, self.queries, self.entries = vectors, queries, entries
        self._asked, self._rows = _distinct(queries)
        self._held, columns = _distinct(entries)
        # A pair in the table costs about a third of one in an episode, whose vectors must first be gathered.
        self.tabled = len(self._asked) * len(self._held) <= min(3 * queries.numel() * entries.shape[1], _MOST_PAIRS)
        # The views of an image are adjacent both in an episode and in the table, so they are looked up as one block.
        starts = columns.diff(prepend=columns[:, :1]) != 1
        edges = np.r_[len(self._held), columns.shape[1], starts.nonzero()[:, 1].numpy(), columns[starts].numpy()]
        self._block = int(np.gcd.reduce(edges))
        self._blocks = columns[:, :: self._block] // self._block
        self._tables: dict[Pairwise, Tensor] = {}

    def look_up(self, pairwise: Pairwise, episodes: slice) -> Tensor:
        if pairwise not in self._tables:
            self._tables[pairwise] = pairwise(self._gathered(self._asked), self._gathered(self._held))
        places = self._rows[episodes, :, None] * (len(self._held) // self._block) + self._blocks[episodes, None, :]
        table = self._tables[pairwise].numpy().reshape(-1, self._block)
        return torch.from_numpy(table.take(places.numpy(), axis=0)).flatten(2)

    def _gathered(self, rows: Tensor) -> Tensor:
        return self.vectors if len(rows) == len(self.vectors) else self.vectors.index_select(0, rows)


class PooledPairs(Pairs):
    """Some of a pool's episodes. Their vectors are gathered only if a metric asks for them."""

    def __init__(self, pool: Pool, episodes: slice) -> None:
        self._pool, self._episodes = pool, episodes

    def compare(self, pairwise: Pairwise) -> Tensor:
        return self._pool.look_up(pairwise, self._episodes) if self._pool.tabled else super().compare(pairwise)

    @cached_property
    def queries(self) -> Tensor:  # type: ignore[override]
        return torch.embedding(self._pool.vectors, self._pool.queries[self._episodes])

    @cached_property
    def entries(self) -> Tensor:  # type: ignore[override]
        return torch.embedding(self._pool.vectors, self._pool.entries[self._episodes])
