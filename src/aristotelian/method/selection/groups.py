"""Find near-duplicates and bursts: images so alike that holding out only some of them would inflate an estimate."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from sklearn.preprocessing import normalize

# Each is a share of the median cosine distance between images of different classes. Near-duplicates lie within the
# first. The shots of a burst lie within the second, and within `_GAP` times the distance to the rest of their class.
_NEAR, _BURST = 0.05, 0.35
_GAP = 0.75
_LONGEST_BURST = 32
_SAMPLE, _CHUNK = 1000, 1024


def find_groups(embeddings: np.ndarray, labels: np.ndarray, given: np.ndarray) -> np.ndarray:
    """Number the groups of (N, D) embeddings. `given` has the user's name of each image's group, or "" for none.

    Near-duplicates always join one group. Bursts are looked for only among the images that have no given group.
    """
    directions, count = normalize(embeddings), len(labels)
    typical = _distance_between_classes(directions, labels)
    named = np.flatnonzero(given != "")
    _, firsts, numbers = np.unique(given[named], return_index=True, return_inverse=True)
    links = [(named, named[firsts][numbers])]
    for members in np.split(np.argsort(labels, kind="stable"), np.cumsum(np.bincount(labels))[:-1]):
        own = directions[members]
        for rows in np.split(members, range(_CHUNK, len(members), _CHUNK)):
            distances = (1 - directions[rows] @ own.T) / typical
            sources, targets = np.nonzero(distances <= _reach(distances, given[rows] == "")[:, None])
            # A chain through each image's first few partners joins the same groups, and keeps the links few.
            few = np.arange(len(sources)) - np.searchsorted(sources, sources) <= _LONGEST_BURST
            links.append((rows[sources[few]], members[targets[few]]))
    ends = tuple(np.concatenate(side) for side in zip(*links, strict=True))
    return connected_components(coo_array((np.ones(len(ends[0]), bool), ends), (count, count)), directed=False)[1]


def _reach(distances: np.ndarray, may_be_burst: np.ndarray) -> np.ndarray:
    """For each row of distances to a class's images, give the distance within which they belong to its group."""
    # A burst is at most half of its class. Or else a tight class would be one, as soon as it had a single outlier.
    count = min(distances.shape[1] // 2, _LONGEST_BURST) + 1
    nearest = np.sort(np.partition(distances, count - 1, axis=1)[:, :count], axis=1)
    inner, outer = nearest[:, 1:-1], nearest[:, 2:]
    before_gap = (inner < _GAP * outer) & (inner < _BURST) & may_be_burst[:, None]
    return np.where(before_gap, inner, 0).max(axis=1, initial=_NEAR)


def _distance_between_classes(directions: np.ndarray, labels: np.ndarray) -> float:
    """The sample has an image of every class, so that it always has two classes."""
    rows = np.union1d(np.arange(0, len(labels), 1 + len(labels) // _SAMPLE), np.unique(labels, return_index=True)[1])
    distances = 1 - directions[rows] @ directions[rows].T
    return max(float(np.median(distances[labels[rows, None] != labels[rows]])), 1e-6)
