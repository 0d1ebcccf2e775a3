"""The 95% confidence intervals for episodes, for scored images and for paired differences, all in percent."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import ndtri, stdtrit

from aristotelian.protocols.sampling.plan import Episodes

Z95 = 1.96
RESAMPLES = 10_000


def episode_variance(outcomes: np.ndarray, episodes: Episodes) -> float:
    """Estimate the variance of the mean of `outcomes`, (episodes, ways, queries), over draws of episodes and images.

    An outcome is a query's hit, or the difference of two methods' hits. The classes are treated as fixed.

    The paper takes the episodes to be independent, which holds only for a given pool of images. Another pool of the
    same classes would move all episodes together, so we add the covariance of two episodes to the paper's term.
    """
    independent = outcomes.mean(axis=(1, 2)).var(ddof=1) / len(outcomes)
    return float(independent + max(0, _covariance(outcomes, episodes)))


def binomial_variance(accuracy: Any, count: Any) -> Any:
    """Estimate the variance of an accuracy on `count` images. Agresti and Coull's correction keeps it above zero."""
    share = (accuracy / 100 * count + 2) / (count + 4)
    return 100**2 * share * (1 - share) / (count + 4)


def wilson_interval(correct: float, count: float) -> tuple[float, float]:
    """Give Wilson's interval for an accuracy on `count` independent images."""
    z = float(ndtri(0.975))
    centre, radius = correct + z**2 / 2, z * (correct * (count - correct) / count + z**2 / 4) ** 0.5
    return max(0, 100 * (centre - radius) / (count + z**2)), min(100, 100 * (centre + radius) / (count + z**2))


def grouped_interval(hits: np.ndarray, groups: np.ndarray, weights: np.ndarray) -> tuple[float, float, float]:
    """Give the weighted mean of `hits` with Wilson's interval, where only images of different groups are independent.

    The interval is that of the number of independent images that would give the same variance (Korn and Graubard,
    1998). With no error in sight that variance is unknown, and each group then counts as one image.
    """
    shares, groups = weights / weights.sum(), np.unique(groups, return_inverse=True)[1]
    mean = min(1.0, float(shares @ hits))
    fewest, most = 1 / np.square(np.bincount(groups, shares)).sum(), 1 / np.square(shares).sum()
    variance = np.square(np.bincount(groups, shares * (hits - mean))).sum()
    count = fewest if hits.all() or not variance else np.clip(mean * (1 - mean) / variance, fewest, most)
    return 100 * mean, *wilson_interval(mean * float(count), float(count))


def design_effect(values: np.ndarray, groups: np.ndarray | None) -> float:
    """Estimate by what factor the images' `groups`, numbered from 0, raise the variance of the mean of their `values`.

    It is the cluster-robust variance over that of independent images, and at most counts each group as one image.
    Few groups give a noisy estimate, so it is then raised until `Z95` gives the interval of Student's t.
    """
    if groups is None:
        return 1.0
    sizes, residuals = np.bincount(groups), values - values.mean()
    most = float(np.square(sizes).sum() / len(values))
    # Groups of unequal size say as much about the variance as this many equal ones.
    count = len(values) / most
    if len(sizes) < 2 or not np.ptp(values):
        return most
    estimate = np.square(np.bincount(groups, residuals)).sum() / np.square(residuals).sum() * count / (count - 1)
    return float(np.clip(estimate, 1, most) * (stdtrit(max(1, count - 1), 0.975) / Z95) ** 2)


def paired_variance(differences: np.ndarray, groups: np.ndarray | None = None) -> float:
    """Estimate the variance of the mean of two methods' differences on each image.

    Two pseudo-observations, one in favour of each method, keep the variance above zero when the methods always agree.
    """
    independent = np.append(differences, [100, -100]).var() / (len(differences) + 2)
    return float(independent) * design_effect(differences, groups)


def seed_variance(means: Sequence[float]) -> float:
    """Estimate what the draw of the seeds adds to the variance of the mean of their `means`.

    A few seeds give a noisy estimate, so it is raised until `Z95` gives the interval of Student's t.
    """
    if (count := len(means)) < 2:
        return 0.0
    return float(np.var(means, ddof=1) / count * (stdtrit(count - 1, 0.975) / Z95) ** 2)


def variance_over_seeds(means: Sequence[float], variances: Sequence[float]) -> float:
    """Estimate the variance of the mean of several seeds' `means`, each with its own variance.

    The seeds draw from the same images, so their number does not reduce what the sampling of those images adds.
    """
    return float(np.mean(variances)) + seed_variance(means)


def margin_of_mean(variances: Sequence[float]) -> float:
    """Give the half-width of the interval for the unweighted mean of independent estimates."""
    return float(Z95 * np.sqrt(np.sum(variances)) / len(variances))


def bootstrap_means(values: np.ndarray, random: np.random.RandomState) -> np.ndarray:
    """Draw `RESAMPLES` bootstrap means. There are few distinct values, so it draws their counts, which is faster."""
    distinct, counts = np.unique(values.round(9), return_counts=True)
    return random.multinomial(len(values), counts / len(values), RESAMPLES) @ distinct / len(values)


def normal_draws(mean: float, variance: float, random: np.random.RandomState) -> np.ndarray:
    """Give `RESAMPLES` evenly spaced quantiles of a normal distribution, in random order."""
    return mean + np.sqrt(variance) * random.permutation(ndtri((np.arange(RESAMPLES) + 0.5) / RESAMPLES))


def percentile_interval(draws: np.ndarray, method: Any = "linear") -> tuple[float, float]:
    low, high = np.percentile(draws, [2.5, 97.5], method=method)
    return low, high


def _covariance(outcomes: np.ndarray, episodes: Episodes) -> float:
    """Estimate the covariance of two episodes' means, by the infinitesimal jackknife for a U-statistic.

    An image affects its own outcome when it is a query, and its episode's mean when it is in the support. The
    covariance is the sum of the images' squared effects. An interaction of two images is counted for both, so the
    estimate is too large where little else varies, as with shuffled labels.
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

    # Squaring also multiplies each episode with itself. Those terms are noise, not covariance, and are subtracted.
    expected = chances[classes][..., None] * means
    noise = (shares**2).sum() - 2 * (expected * shares).sum() + shots * (expected * means).sum()
    # An image in the support cannot be a query, so only this fraction of each effect is observed.
    visible = 1 - shots * len(chances) / len(class_of)
    return ((effects**2).sum() - noise) / (count * (count - 1) * visible**2)


def _numbered(values: np.ndarray) -> np.ndarray:
    return np.unique(values, return_inverse=True)[1].reshape(values.shape)


def _totals(numbers: np.ndarray, values: np.ndarray | float) -> np.ndarray:
    """Sum `values` by group, where `numbers` holds each value's group."""
    return np.bincount(numbers.ravel(), np.broadcast_to(values, numbers.shape).ravel())
