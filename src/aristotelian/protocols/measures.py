"""Accuracy, balanced accuracy and AUC, in percent, for one trial or for many episodes at once."""

import numpy as np
from scipy.stats import rankdata


def measure(truth: np.ndarray, predicted: np.ndarray, scores: np.ndarray | None) -> dict[str, np.ndarray]:
    """Give each measure as a (...) array, from (Q,) true classes, (..., Q) predictions and (..., Q, C) scores.

    Balanced accuracy and AUC are means over the classes that occur in `truth`. As in MedMNIST, a class's AUC is that
    of its score against all other classes. Without scores, or with one class, the AUC is NaN.
    """
    present, sizes = np.unique(truth, return_counts=True)
    members, correct = truth[:, None] == present, predicted == truth
    auc = np.full(correct.shape[:-1], np.nan)
    if scores is not None and len(present) > 1:
        if scores.shape[-1] == 2:  # With two classes, rank by the difference of the two scores.
            scores = scores - scores[..., ::-1]
        auc = one_against_rest_auc(rankdata(scores[..., present], axis=-2), members).mean(axis=-1)
    recalls = correct.astype(float) @ members / sizes
    return {"accuracy": 100 * correct.mean(axis=-1), "balanced_accuracy": 100 * recalls.mean(axis=-1), "auc": 100 * auc}


def one_against_rest_auc(ranks: np.ndarray, members: np.ndarray) -> np.ndarray:
    """Give each class's AUC, (..., C), from the (..., Q, C) ranks of its scores and the (Q, C) mask of its members.

    It is Mann and Whitney's statistic, in which a tie counts as half.
    """
    sizes = members.sum(axis=0)
    return ((ranks * members).sum(axis=-2) - sizes * (sizes + 1) / 2) / (sizes * (len(members) - sizes))
