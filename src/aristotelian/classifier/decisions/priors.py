"""Calibrate a method's scores for a mix of classes, and estimate that mix from unlabelled images."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

# The standard deviation that is expected of a class's bias, in logits, before any example is seen.
_BIAS_SPREAD = 1.0
_ROUNDS, _MOST_STEPS, _TOLERANCE = 4, 1000, 1e-6
# Each class counts as having this many more unlabelled images, so that none is ruled out.
_PSEUDO_COUNT = 0.5


def mix_weights(labels: np.ndarray, shares: np.ndarray | None) -> np.ndarray:
    """Weigh images so that their classes have these `shares`, or alike if there are none. The weights sum to 1."""
    weights = np.ones(len(labels)) if shares is None else shares[labels] / np.bincount(labels)[labels]
    return weights / weights.sum()


def calibrate(scores: np.ndarray, labels: np.ndarray, shares: np.ndarray, scale: float) -> tuple[float, np.ndarray]:
    """Fit a scale near `scale`, and a bias for each class, that turn held-out scores into posteriors under `shares`.

    This is bias-corrected temperature scaling (Alexandari et al., 2020), with the biases drawn towards Bayes' rule.
    Unless the scores cover every class, it is Bayes' rule alone.
    """
    if len(np.unique(labels)) < len(shares):
        return scale, np.log(shares)
    rows, weights = np.arange(len(labels)), mix_weights(labels, shares)
    weights /= weights @ weights  # They now sum to the effective number of examples.

    def loss(shifts: np.ndarray) -> tuple[float, np.ndarray]:
        logits, spreads = scale * np.exp(shifts[0]) * scores, np.r_[0.5, np.full(len(shares), _BIAS_SPREAD)]
        logs = log_softmax(logits + np.log(shares) + shifts[1:], 1)
        residuals = np.exp(logs)
        residuals[rows, labels] -= 1
        gradient = np.r_[weights @ np.einsum("ij,ij->i", residuals, logits), weights @ residuals]
        return np.square(shifts / spreads).sum() / 2 - weights @ logs[rows, labels], gradient + shifts / spreads**2

    shifts = minimize(loss, np.zeros(1 + len(shares)), jac=True, method="L-BFGS-B").x
    return scale * float(np.exp(shifts[0])), np.log(shares) + shifts[1:]


def estimate_shares(unlabelled: np.ndarray, scores: np.ndarray, labels: np.ndarray, scale: float) -> np.ndarray:
    """Estimate the classes' shares among images with the `unlabelled` scores, given held-out `scores` and `labels`.

    This is expectation maximisation (Saerens et al., 2002). It needs calibrated posteriors, so they are calibrated anew
    for each round's estimate.
    """
    shares = np.full(scores.shape[1], 1 / scores.shape[1])
    for _ in range(_ROUNDS):
        own_scale, biases = calibrate(scores, labels, shares, scale)
        likelihoods = softmax(own_scale * unlabelled + biases - np.log(shares), 1)
        for _ in range(_MOST_STEPS):
            counts = shares * (1 / (likelihoods @ shares) @ likelihoods) + _PSEUDO_COUNT
            shares, earlier = counts / counts.sum(), shares
            if np.abs(shares - earlier).max() < _TOLERANCE:
                break
    return shares
