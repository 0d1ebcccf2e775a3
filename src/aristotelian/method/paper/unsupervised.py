"""Fit the alphabet (PCA) and the vocabulary (k-means) to unlabelled features."""

import numpy as np
from sklearn.cluster import KMeans
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.utils import check_random_state

# Up to this many points, a table of all their distances takes at most 130 MB.
_MOST_TABLED_POINTS = 4096


def principal_axes(features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Find the mean (Z,) of (N, Z) features, and as many axes (rank, Z) as they span, by falling variance.

    The first A axes are the PCA to A components, so one call serves every A.
    """
    mean = features.mean(axis=0, dtype=np.float64)
    centred = features - mean
    # Decompose whichever of the two Gram matrices is smaller.
    wide = len(centred) < centred.shape[1]
    energies, vectors = np.linalg.eigh(centred @ centred.T if wide else centred.T @ centred)
    # Below this lies the rounding of the features themselves, or of the decomposition.
    noise = max(
        float(np.finfo(features.dtype).eps) ** 2 * (energies.sum() + len(features) * mean @ mean),
        np.finfo(np.float64).eps * max(centred.shape) * energies[-1],
    )
    axes = vectors[:, energies > noise].T[::-1]
    if not len(axes):
        return mean, np.eye(1, len(mean))
    if wide:
        axes = axes @ centred
    # An eigenvector's sign is arbitrary, and differs between LAPACK builds.
    largest = np.take_along_axis(axes, np.abs(axes).argmax(axis=1, keepdims=True), axis=1)
    return mean, axes * np.sign(largest) / np.linalg.norm(axes, axis=1, keepdims=True)


def distinct_rows(features: np.ndarray) -> np.ndarray:
    """Find the position of the first of each set of equal rows."""
    return np.sort(np.unique(row_keys(features), return_index=True)[1])


def row_keys(features: np.ndarray) -> np.ndarray:
    """Give one sortable value for each row, equal exactly where the rows are."""
    rows = np.ascontiguousarray(features + 0.0)  # Adding zero turns -0.0 into 0.0.
    return rows.view(f"V{rows.shape[1] * rows.itemsize}").ravel()


def vocabulary(
    alphabet: np.ndarray, distinct: np.ndarray, n_words: int, random_state: int | np.random.RandomState | None
) -> np.ndarray:
    """Find the k-means centroids (V, A) of (N, A) points, of which the rows `distinct` are the different ones."""
    if n_words >= len(distinct):
        return alphabet[distinct]
    start = (
        _initial_centroids(alphabet, n_words, check_random_state(random_state))
        if len(alphabet) <= _MOST_TABLED_POINTS
        else "k-means++"
    )
    return KMeans(n_words, init=start, n_init=1, random_state=random_state).fit(alphabet).cluster_centers_


def _initial_centroids(points: np.ndarray, count: int, random: np.random.RandomState) -> np.ndarray:
    """Run greedy k-means++ with scikit-learn's draws, from one table of distances in place of one for each pick."""
    table = euclidean_distances(points, squared=True)
    chosen = [random.choice(len(points), p=np.full(len(points), 1 / len(points)))]
    gaps = table[chosen[0]]
    while len(chosen) < count:
        running = gaps.cumsum()
        candidates = running.searchsorted(running[-1] * random.uniform(size=2 + int(np.log(count))))
        outcomes = np.minimum(gaps, table[candidates])
        totals = outcomes.sum(axis=1)
        # Two points that are near only each other are equally good, and rounding must not choose between them.
        best = np.argmax(totals <= totals.min() * (1 + 1e-9))
        chosen.append(candidates[best])
        gaps = outcomes[best]
    return points[chosen]
