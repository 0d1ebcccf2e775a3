"""What drawing episodes from only some of a split's classes adds to the variance of their accuracy."""

import numpy as np


def class_variance(means: np.ndarray, classes: np.ndarray, whole: int) -> float:
    """Estimate the variance of the mean of `means`, (episodes,), over draws of a pool from `whole` classes.

    `classes`, (episodes, ways), are each episode's. A class's effect is read from the episodes that have it, and the
    variance is that of a mean of such effects, sampled without replacement. An effect includes the luck of the class's
    images, which `episode_variance` counts too, so the sum of the two errs on the wide side.
    """
    numbers = np.unique(classes, return_inverse=True)[1].ravel()
    pooled, ways = numbers.max() + 1, classes.shape[1]
    if pooled == ways:  # All episodes have the same classes, which tells nothing of their effects.
        return 0.0
    residuals = (means - means.mean()) / len(means)
    effects = np.bincount(numbers, residuals.repeat(ways))
    # Squaring also multiplies each episode with itself. Those terms are noise, and are subtracted.
    noise = ways * (1 - ways / pooled) * np.square(residuals).sum()
    spread = (np.square(effects).sum() - noise) * pooled * (pooled - 1) / (pooled - ways) ** 2
    return float(max(0, (1 - pooled / whole) * spread))
