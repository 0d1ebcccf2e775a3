"""Find near-duplicates and bursts: images so alike that holding out only some of them would inflate an estimate."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from sklearn.metrics.pairwise import cosine_distances
from sklearn.preprocessing import normalize

from aristotelian.method.fitted import Features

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
    # The sample has an image of every class, so that it always has two classes.
    sample = np.union1d(np.arange(0, count, 1 + count // _SAMPLE), np.unique(labels, return_index=True)[1])
    typical = max(float(_between_classes(1 - directions[sample] @ directions[sample].T, labels[sample])), 1e-6)
    named = np.flatnonzero(given != "")
    _, firsts, numbers = np.unique(given[named], return_index=True, return_inverse=True)
    links = [(named, named[firsts][numbers])]
    for members in np.split(np.argsort(labels, kind="stable"), np.cumsum(np.bincount(labels))[:-1]):
        own = directions[members]
        for rows in np.split(members, range(_CHUNK, len(members), _CHUNK)):
            distances = (1 - directions[rows] @ own.T) / typical
            sources, targets = np.nonzero(distances <= _group_radius(distances, given[rows] == "")[:, None])
            # A chain through each image's first few partners joins the same groups, and keeps the links few.
            few = np.arange(len(sources)) - np.searchsorted(sources, sources) <= _LONGEST_BURST
            links.append((rows[sources[few]], members[targets[few]]))
    ends = tuple(np.concatenate(side) for side in zip(*links, strict=True))
    return connected_components(coo_array((np.ones(len(ends[0]), bool), ends), (count, count)), directed=False)[1]


def drop_near_duplicates(features: Features, labels: np.ndarray) -> np.ndarray:
    """Give the rows that do not nearly repeat an earlier image of their class, judged by the last column."""
    distances = cosine_distances(list(features.values())[-1][:, 0])
    duplicates = (labels[:, None] == labels) & (distances < _NEAR * _between_classes(distances, labels))
    return np.flatnonzero(~np.tril(duplicates, -1).any(1))


def _between_classes(distances: np.ndarray, labels: np.ndarray) -> np.floating:
    """Give the median of the (N, N) distances between images of different classes."""
    return np.median(distances[labels[:, None] != labels])


def _group_radius(distances: np.ndarray, may_be_burst: np.ndarray) -> np.ndarray:
    """For each row of distances to a class's images, give the distance within which they belong to its group."""
    # A burst is at most half of its class. Or else a tight class would be one, as soon as it had a single outlier.
    count = min(distances.shape[1] // 2, _LONGEST_BURST) + 1
    nearest = np.sort(np.partition(distances, count - 1, axis=1)[:, :count], axis=1)
    inner, outer = nearest[:, 1:-1], nearest[:, 2:]
    before_gap = (inner < _GAP * outer) & (inner < _BURST) & may_be_burst[:, None]
    return np.where(before_gap, inner, 0).max(axis=1, initial=_NEAR)
