"""How often the promises of `decide` hold on new images, and what they cost: `make bench-decisions FOLDERS=...`.

The pools are embedded at 112 px, so that they can be large enough to give a rule's true recall and error.
With `--develop` it draws from the other pools that the rule was developed on, and writes nothing.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from measuring import folders_parser, publish
from pools import Pool, embedded
from sklearn.metrics import balanced_accuracy_score
from tasks import Images, _classes, _files, _stored, loaders

from aristotelian.classifier.decisions.priors import estimate_shares
from aristotelian.classifier.decisions.promises import NoPromise
from aristotelian.classifier.decisions.rule import Goals
from aristotelian.classifier.evaluation.metrics import calibration_error
from aristotelian.classifier.model.backbone_config import BackboneConfig
from aristotelian.classifier.model.backbones import Backbones
from aristotelian.classifier.model.examples import Examples
from aristotelian.classifier.model.fitted import Model
from aristotelian.classifier.model.methods import FIT_METHODS
from aristotelian.classifier.model.prototypes import example_directions
from aristotelian.method.tensors import as_tensor

BACKBONE, SIZE, DRAWS, UNLABELLED = "dinov2-small", 112, 100, 500
RECALL, MAX_ERROR = 0.9, 0.05


class Job(NamedTuple):
    """A pool of this many `groups`, from which a model gets some `drawn` whole. `critical` is the class to find."""

    images: Images
    critical: str
    groups: int
    drawn: int
    group_of: np.ndarray | None = None


def jobs(folders: Path) -> dict[str, Job]:
    table = pd.read_csv(folders / "ham/HAM10000_metadata.csv").sort_values("image_id")
    labels = {folders / f"ham/images/{row.image_id}.jpg": row.dx for row in table.itertuples()}
    return {
        "HAM10000": Job(_files(list(labels), labels.__getitem__), "mel", 5000, 800, table["lesion_id"].to_numpy(str)),
        "Blood cells": Job(_classes(folders / "blood"), "ig", 4000, 400),
        "PneumoniaMNIST": Job(_stored("pneumoniamnist", 28, "train"), "1", 4000, 200),  # 1 is pneumonia.
    }


def development_jobs(folders: Path) -> dict[str, Job]:
    load = loaders("development", folders)
    return {
        "TrashNet": Job(load["TrashNet"](), "glass", 2500, 300),
        "CIFAR reptiles": Job(load["CIFAR reptiles"](), "lizard", 2500, 300),
    }


def pool_of(job: Job) -> tuple[Pool, np.ndarray]:
    """Give the embedded pool, and each of its images' group."""
    groups = np.arange(len(job.images.labels)).astype(str) if job.group_of is None else job.group_of
    rows = np.flatnonzero(np.isin(groups, np.random.RandomState(0).permutation(np.unique(groups))[: job.groups]))
    return embedded(job.images.read(rows), job.images.labels[rows], size=SIZE), groups[rows]


@cache
def loaded() -> Backbones:
    return Backbones(BackboneConfig.of(BACKBONE, "hub", SIZE, "crop"), "auto")


def fit(pool: Pool, rows: np.ndarray, groups: np.ndarray):
    """Do what `fit --method blend` does after embedding."""
    backbones, method, blank = loaded(), FIT_METHODS["blend"], np.zeros(len(rows), bool)
    features = {column: pool.features[column][rows, None] for column in method.layout(backbones, ())[0]}
    examples = Examples(rows, pool.labels[rows], groups, rows, blank, blank, blank, blank, features)
    return Model.fit(backbones.config, backbones, method, examples)


def draws(job: Job) -> Iterator[dict]:
    """Split the pool's groups into examples, unlabelled images and scored ones, and score each rule."""
    assert job.critical in job.images.labels, f"There is no class {job.critical!r}."
    pool, groups = pool_of(job)
    features = {column: array[:, None] for column, array in pool.features.items()}
    given = np.full(len(groups), "") if job.group_of is None else groups
    for seed in range(DRAWS):
        parts = np.split(
            np.random.RandomState(seed).permutation(np.unique(groups)), [job.drawn, job.drawn + UNLABELLED]
        )
        fitted, unlabelled, scored = (np.flatnonzero(np.isin(groups, each)) for each in parts)
        model, held_out = fit(pool, fitted, given[fitted])
        scores = as_tensor(model.head.method.scores_of(features, np.arange(len(groups))))
        directions = example_directions(model.head.method.columns, features)
        unfamiliar = model.head.prototypes.is_unfamiliar(as_tensor(directions))
        sample, familiar = model.fair_sample(held_out), unlabelled[~unfamiliar.numpy()[unlabelled]]
        shares = estimate_shares(scores[familiar].numpy(), *sample.for_calibration, model.head.logit_scale)
        priors = Goals(dict(zip(model.classes.tolist(), shares.tolist(), strict=True)))
        for rule, goals in {
            "none": Goals(),
            "priors": priors,
            "recall": Goals(recall={job.critical: RECALL}),
            "max-error": Goals(max_error=MAX_ERROR),
            "priors, recall": replace(priors, recall={job.critical: RECALL}),
            "priors, max-error": replace(priors, max_error=MAX_ERROR),
        }.items():
            try:
                head = model.with_rule(goals, held_out)[0].head
            except NoPromise:
                yield {"rule": rule, "made": 0}
                continue
            probabilities = head.probabilities(scores[scored])
            winners, abstained = (each.numpy() for each in head.decide(probabilities, unfamiliar[scored]))
            truth, confidences = pool.labels[scored], probabilities.numpy()[np.arange(len(scored)), winners]
            hits = model.classes[winners] == truth
            recall, error = hits[truth == job.critical].mean(), 1 - hits[~abstained].mean()
            held = recall >= RECALL if goals.recall else error <= MAX_ERROR if goals.max_error else np.nan
            row = {"made": 1, "held": held, "recall": recall, "answered": 1 - abstained.mean(), "error": error}
            row |= {"accuracy": hits.mean(), "balanced": balanced_accuracy_score(truth, model.classes[winners])}
            row |= {"commonest": np.unique(truth, return_counts=True)[1].max() / len(truth)}
            about = {"rule": rule, "examples": len(fitted), "calibration_error": calibration_error(confidences, hits)}
            yield about | {name: 100 * each for name, each in row.items()}


def main() -> None:
    parser = folders_parser(__doc__)
    parser.add_argument("--develop", action="store_true", help="draw from the development pools, and write nothing")
    options = parser.parse_args()
    every = (development_jobs if options.develop else jobs)(options.folders)
    table = pd.DataFrame([{"task": name} | row for name, job in every.items() for row in draws(job)])
    table = table.groupby(["task", "rule"], sort=False).mean().round(1).reset_index()
    print(table.to_string(index=False)) if options.develop else publish("decisions", table)


if __name__ == "__main__":
    main()
