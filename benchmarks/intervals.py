"""How often each 95% interval of a mean over episodes covers the truth, by simulation: `make bench-intervals`.

Classes are Gaussian clouds with fixed centres. Each repeat draws a new pool of images, draws episodes from it, and
classifies by the nearest class mean. The truth is the mean over all repeats. With no separation, labels carry no
information, as when they are shuffled.
"""

from itertools import product

import numpy as np
import pandas as pd
from measuring import publish

from aristotelian.protocols.intervals import Z95, episode_variance
from aristotelian.protocols.sampling.plan import Episodes

WAYS, QUERIES, DIMENSIONS = 5, 15, 16


def draw_episodes(random: np.random.Generator, count: int, classes: int, pool: int, shots: int) -> Episodes:
    chosen = random.random((count, classes)).argsort()[:, :WAYS]
    images = chosen[..., None] * pool + random.random((count, WAYS, pool)).argsort()[..., : shots + QUERIES]
    return Episodes(chosen, images[..., :shots], images[..., shots:])


def hits(vectors: np.ndarray, episodes: Episodes) -> np.ndarray:
    means = vectors[episodes.support].mean(axis=2)[:, None]
    scores = vectors[episodes.queries] @ means.mT - (means**2).sum(axis=-1)[..., None, :] / 2
    return 100.0 * (scores.argmax(axis=-1) == np.arange(WAYS)[:, None])


def simulate(
    separation: float, shots: int, *, classes: int, pool: int, episodes: int, repeats: int
) -> dict[str, float]:
    """The true accuracy, and in percent how often the paper's interval and ours cover it."""
    random = np.random.default_rng(0)
    centres = separation * random.normal(size=(classes, 1, DIMENSIONS))
    rows = []
    for _ in range(repeats):
        vectors = (centres + random.normal(size=(classes, pool, DIMENSIONS))).reshape(-1, DIMENSIONS)
        drawn = draw_episodes(random, episodes, classes, pool, shots)
        outcomes = hits(vectors, drawn)
        independent = outcomes.mean(axis=(1, 2)).var(ddof=1) / episodes
        rows.append((outcomes.mean(), independent, episode_variance(outcomes, drawn)))
    means, independent, ours = np.transpose(rows)
    errors = np.abs(means - means.mean())
    return {
        "accuracy": means.mean(),
        "paper_covers": 100 * np.mean(errors <= Z95 * np.sqrt(independent)),
        "ours_covers": 100 * np.mean(errors <= Z95 * np.sqrt(ours)),
    }


def main() -> None:
    rows = [
        {"images_a_class": pool, "shots": shots}
        | simulate(separation, shots, classes=20, pool=pool, episodes=600, repeats=400)
        for (pool, separation), shots in product([(30, 0), (30, 0.6), (30, 1), (600, 0.6)], (1, 5))
    ]
    publish("intervals", pd.DataFrame(rows).round(1))


if __name__ == "__main__":
    main()
