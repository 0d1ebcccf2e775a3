"""Draw the episodes of a spot check, and the images that they need, within a limit on forward passes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from aristotelian.errors import AristotelianError
from aristotelian.protocols.sampling.plan import Plan
from aristotelian.study.config.schema import Episodic

MOST_PASSES = 300


class Sample(NamedTuple):
    """The rows of a plan to embed, in ascending order, and the episodes that they serve at each number of shots."""

    rows: np.ndarray
    episodes: dict[int, np.ndarray]


def check_episode_size(episodic: Episodic) -> None:
    """Raise if not even one episode fits in the passes, at the fewest shots."""
    shots = min(episodic.shots)
    if (passes := episodic.ways * (shots * episodic.views + episodic.queries)) > MOST_PASSES:
        raise AristotelianError(
            f"One {episodic.ways}-way {shots}-shot episode, with {episodic.views} views of each support image and "
            f"{episodic.queries} queries a class, takes {passes:,} forward passes. A spot check makes at most "
            f"{MOST_PASSES}. Run the dataset's episodes with --committed-choices, and verify without --spot-check."
        )


def draw_sample(plan: Plan, shots: Sequence[int], random: np.random.Generator) -> Sample:
    """Take episodes in a random order while they fit: whole ones first, with the most shots first.

    A query's hit depends only on it and on the support. So the passes that are left go to the supports of further
    episodes, which are checked on those of their queries that are embedded already.
    """
    order, taken = random.permutation(len(plan.labelled)), set[int]()

    def take(*parts: np.ndarray) -> None:
        if len(new := {row for part in parts for row in part.ravel().tolist()} - taken) + len(taken) <= MOST_PASSES:
            taken.update(new)

    for count in sorted(shots, reverse=True):
        for episode in order:
            take(plan.labelled[episode, :, :count], plan.evaluated[episode])
    for episode in order:
        if not taken.isdisjoint(plan.evaluated[episode].flat):
            take(plan.labelled[episode, :, : min(shots)])
    rows = np.array(sorted(taken))
    supported, asked = np.isin(plan.labelled, rows), np.isin(plan.evaluated, rows).any(axis=(1, 2))
    served = {count: np.flatnonzero(asked & supported[:, :, :count].all(axis=(1, 2, 3))) for count in sorted(shots)}
    return Sample(rows, {count: episodes for count, episodes in served.items() if len(episodes)})
