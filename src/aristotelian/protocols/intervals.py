"""The variance of a mean over few-shot episodes that share their images.

The paper's interval takes the episodes to be independent, which holds only for a given pool of images. Another pool
of the same classes would move every episode together. The variance of the mean is therefore the paper's term plus the
covariance of two episodes, which is estimated here from the episodes that have an image in common.
"""

from typing import Any

import numpy as np

from aristotelian.protocols.plan import Episodes

Z95 = 1.96


def episode_variance(outcomes: np.ndarray, episodes: Episodes) -> float:
    """The variance of the mean of `outcomes`, (episodes, ways, queries), over draws of both episodes and images.

    An outcome is a query's hit, or the difference of two methods' hits. The classes are taken as given.
    """
    independent = outcomes.mean(axis=(1, 2)).var(ddof=1) / len(outcomes)
    return float(independent + max(0, _covariance(outcomes, episodes)))


def binomial_variance(accuracy: Any, count: Any) -> Any:
    """That of a percentage of `count` images. Agresti and Coull's four added images keep 100% from being certain."""
    share = (accuracy / 100 * count + 2) / (count + 4)
    return 100**2 * share * (1 - share) / (count + 4)


def _covariance(outcomes: np.ndarray, episodes: Episodes) -> float:
    """The covariance of two episodes' means, by the infinitesimal jackknife for a U-statistic.

    An image affects its own outcome when it is a query, and its episode's mean when it is in the support. The
    covariance is the sum of the images' squared effects. What belongs to a pair of images counts for both, so the
    result errs on the large side where little else varies, as with shuffled labels.
    """
    count, _, shots = episodes.support.shape
    classes = _numbered(episodes.classes)
    images = _numbered(np.concatenate([episodes.support, episodes.queries], axis=2))
    class_of = np.empty(images.max() + 1, int)
    class_of[images] = classes[..., None]
    # The chance that an image is in the support of an episode that has its class.
    chances = shots / np.bincount(class_of)

    class_means = _totals(classes, outcomes.mean(axis=2)) / _totals(classes, 1)
    residuals = (outcomes - class_means[classes][..., None]) / outcomes[0].size
    means = residuals.sum(axis=(1, 2), keepdims=True)
    shares = np.concatenate([np.broadcast_to(means, episodes.support.shape), residuals], axis=2)
    effects = _totals(images, shares) - (chances * _totals(classes, means[..., 0]))[class_of]

    # The part of the squared effects that is an episode's product with itself, and so only that episode's noise.
    expected = chances[classes][..., None] * means
    noise = (shares**2).sum() - 2 * (expected * shares).sum() + shots * (expected * means).sum()
    # An image in the support cannot be a query, which hides part of each effect.
    visible = 1 - shots * len(chances) / len(class_of)
    return ((effects**2).sum() - noise) / (count * (count - 1) * visible**2)


def _numbered(values: np.ndarray) -> np.ndarray:
    return np.unique(values, return_inverse=True)[1].reshape(values.shape)


def _totals(numbers: np.ndarray, values: np.ndarray | float) -> np.ndarray:
    """The sum of `values` for each of `numbers`."""
    return np.bincount(numbers.ravel(), np.broadcast_to(values, numbers.shape).ravel())
