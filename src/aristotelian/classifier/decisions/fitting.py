"""Fit a decision rule on the held-out scores of a model's examples."""

from typing import NamedTuple

import numpy as np
from scipy.special import log_softmax

from aristotelian.classifier.decisions.priors import calibrate, mix_weights
from aristotelian.classifier.decisions.promises import NoPromise, confidence_threshold, recall_boosts
from aristotelian.classifier.decisions.rule import Costs, Goals, Rule
from aristotelian.errors import some


class Sample(NamedTuple):
    """The examples that are a fair test of a model, with their held-out (N, C) `scores`. All numbers start at 0.

    `overruled` has the earlier class of each such example that `relabel` has since moved or removed. People correct
    what the model doubts, so a promise must hold even if those were its mistakes. The `vetted` examples that it
    left would make the model look surer than it is, and calibrate nothing.
    """

    scores: np.ndarray
    labels: np.ndarray
    groups: np.ndarray
    unfamiliar: np.ndarray
    vetted: np.ndarray
    overruled: np.ndarray

    @property
    def for_calibration(self) -> tuple[np.ndarray, np.ndarray]:
        return self.scores[~self.vetted], self.labels[~self.vetted]


def fit_rule(goals: Goals, sample: Sample, classes: np.ndarray, logit_scale: float) -> Rule:
    """Find the rule that meets the `goals`, or raise `NoPromise`. `logit_scale` is the model's own, with no rule."""
    names = list(map(str, classes.tolist()))
    check_classes(goals, sample, names)
    shares, scale, biases = goals.shares(classes), logit_scale, np.zeros(len(names))
    if shares is not None:
        scale, biases = calibrate(*sample.for_calibration, shares, logit_scale)
    # An overruled example is a group of its own, which the model takes for another class with certainty.
    lost = sample.overruled
    mistaken = np.where(np.arange(len(names)) == (lost[:, None] + 1) % len(names), 0, -np.inf)
    logs, labels = np.r_[log_softmax(scale * sample.scores + biases, 1), mistaken], np.r_[sample.labels, lost]
    groups, familiar = np.r_[sample.groups, -1 - np.arange(len(lost))], np.r_[~sample.unfamiliar, lost >= 0]

    recall = {names.index(name): share for name, share in goals.recall.items()}
    boosts, weights = recall_boosts(logs, labels, groups, recall, names), mix_weights(labels, shares)
    winners, plain = (logs + boosts).argmax(1), np.r_[sample.scores, mistaken].argmax(1)
    confidences, wrong = np.exp(logs[np.arange(len(logs)), winners]), winners != labels
    threshold, answered = None, np.ones(len(labels), bool)
    if goals.max_error:
        threshold = confidence_threshold(confidences, wrong, weights, groups, familiar, goals.max_error)
        answered = familiar & (confidences >= threshold)

    def share(marks: np.ndarray, among: np.ndarray) -> float:
        return float(weights @ (marks & among) / (weights @ among))

    def of_class(label: int) -> tuple[float, float, float]:
        members, found = labels == label, winners == label
        return share(plain == label, members), share(found, members), share(members, found)

    accuracies = (float(each @ (plain == labels)) for each in (weights, mix_weights(labels, np.ones(len(names)))))
    costs = Costs(
        next(accuracies),
        next(accuracies),
        float(weights @ answered),
        share(wrong, answered),
        {names[label]: of_class(label) for label in recall},
    )
    return Rule(goals, scale, biases.tolist(), boosts.tolist(), threshold, costs)


def check_classes(goals: Goals, sample: Sample, names: list[str]) -> None:
    """Raise unless the goals name the model's classes, and the sample has every class."""
    priors = goals.priors if isinstance(goals.priors, dict) else None
    if gone := [repr(name) for name in goals.recall if name not in names]:
        raise NoPromise(f"A recall is promised for {some(gone)}, which is no class of the model.")
    if priors and (new := [repr(name) for name in names if name not in priors]):
        raise NoPromise(f"The priors have no share for {some(new)}.")
    if untested := [repr(names[label]) for label in np.setdiff1d(range(len(names)), sample.labels)]:
        raise NoPromise(
            f"A rule needs held-out examples of every class, and there are none of {some(untested)}. Add two images or "
            "groups of each that `suggest` did not pick."
        )
