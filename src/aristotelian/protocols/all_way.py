"""The all-way protocol (section 5.4 of the paper)."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.metrics import recall_score, roc_auc_score

from aristotelian.features.reader import FeatureSet
from aristotelian.method.dictionary import ConceptDictionary
from aristotelian.progress import progress
from aristotelian.protocols.encoders import encoded_stages
from aristotelian.protocols.plan import Plan
from aristotelian.protocols.scores import prediction_columns, save_scores


def write_all_way(
    output: Path,
    plan: Path,
    features: Sequence[Path],
    encoders: Path,
    *,
    pooling: str,
    metrics: Sequence[str],
    **classifier: Any,
) -> None:
    """Score each stage, metric and trial. `classifier` holds the other arguments of `ConceptDictionary`."""
    drawn = Plan.load(plan)
    embedded = FeatureSet(features, drawn)
    truth = drawn.labels[drawn.evaluated]
    # Where every class is under the cap, each trial draws the whole training split.
    identical = len(drawn.labelled) > 1 and bool((drawn.labelled == drawn.labelled[0]).all())
    rows = []
    for stage, encoded in encoded_stages(encoders, embedded, pooling):
        queries = encoded[drawn.evaluated]
        for metric in progress(metrics, f"all-way, stage {stage['stage']}", unit=" metrics"):
            for trial, labelled in enumerate(drawn.labelled, start=1):
                if trial == 1 or not identical:
                    dictionary = ConceptDictionary(metric=metric, **classifier)
                    dictionary.fit(encoded[labelled], drawn.labels[labelled])
                    shares = np.zeros((len(truth), drawn.labels.max() + 1))
                    shares[:, dictionary.classes_] = dictionary.predict_proba(queries)
                    predicted = shares.argmax(axis=1)
                    scores = {**measure(truth, predicted, shares), **prediction_columns(drawn, predicted)}
                rows.append(stage | {"metric": metric, "trial": trial} | scores | {"identical_trials": identical})
    save_scores(output, rows, drawn, embedded)


def measure(truth: np.ndarray, predicted: np.ndarray, scores: np.ndarray | None) -> dict[str, float]:
    """Percentages. As in MedMNIST, AUC is the mean over classes of one against the rest. It needs class `scores`."""
    present, areas = np.unique(truth), []
    if scores is not None and len(present) > 1:
        areas = [roc_auc_score(truth == label, scores[:, label]) for label in present]
    return {
        "accuracy": 100 * float(np.mean(predicted == truth)),
        "balanced_accuracy": 100 * recall_score(truth, predicted, labels=present, average="macro"),
        "auc": 100 * float(np.mean(areas)) if areas else np.nan,
    }
