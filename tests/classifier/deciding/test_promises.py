"""The promises and priors, on made-up scores whose true rates are known."""

from contextlib import suppress

import numpy as np
import pytest
from mapie.risk_control import BinaryClassificationController
from scipy.special import log_softmax, softmax
from scipy.stats import norm

from aristotelian.classifier.decisions.fitting import Sample, fit_rule
from aristotelian.classifier.decisions.priors import calibrate, estimate_shares
from aristotelian.classifier.decisions.promises import LEVEL, NoPromise, confidence_threshold, recall_boosts
from aristotelian.classifier.decisions.rule import Goals

CLASSES = np.array(["a", "b", "c"])
NONE = np.empty(0, int)


def draw(random, sizes, gap=2.0):
    """Give scores whose softmax, at the scale `gap`, is the true posterior of equally common classes."""
    labels = np.repeat(range(len(sizes)), sizes)
    return gap * np.eye(len(sizes))[labels] + random.normal(size=(len(labels), len(sizes))), labels


def rule_for(goals, scores, labels, groups=None, overruled=NONE):
    groups = np.arange(len(labels)) if groups is None else groups
    sample = Sample(scores, labels, groups, *np.zeros((2, len(labels)), bool), overruled)
    return fit_rule(goals, sample, CLASSES[: scores.shape[1]], 2.0)


def outcome(rule, scores, labels):
    logs = log_softmax(rule.logit_scale * scores + rule.biases, 1)
    winners = (logs + rule.boosts).argmax(1)
    return winners == labels, np.exp(logs[np.arange(len(logs)), winners]) >= (rule.threshold or 0)


def mapie_thresholds(probabilities, truth, risk, level, candidates):
    controller = BinaryClassificationController(
        lambda column: np.c_[1 - column, column],
        risk,
        level,
        confidence_level=1 - LEVEL,
        list_predict_params=candidates,
        fwer_method="fixed_sequence",
    )
    return controller.calibrate(probabilities[:, None], truth)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("size", [32, 64, 256])
def test_a_recall_is_promised_at_mapies_threshold(size):
    scores, labels = draw(np.random.default_rng(size), (100, size), gap=1)
    logs = log_softmax(scores, 1)
    boost = recall_boosts(logs, labels, np.arange(len(labels)), {1: 0.9}, "ab")[1]
    probabilities = np.exp(logs[:, 1])
    candidates = np.sort(probabilities[labels == 1]) - 1e-9
    theirs = mapie_thresholds(probabilities, labels, "recall", 0.9, candidates).valid_predict_params.max()
    assert 1 / (1 + np.exp(boost)) == pytest.approx(theirs, abs=1e-4)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("seed", range(3))
def test_an_error_is_promised_where_mapies_tests_stop_passing(seed):
    scores, labels = draw(np.random.default_rng(seed), (300, 300, 300))
    confidences, right, ones = softmax(2 * scores, 1).max(1), scores.argmax(1) == labels, np.ones(len(labels))
    threshold = confidence_threshold(confidences, ~right, ones, np.arange(len(labels)), ones > 0, 0.05)
    # The accuracy of the answered images is the precision of the guess that an answer is right.
    ranked, answered = np.sort(confidences)[::-1] - 1e-12, np.count_nonzero(confidences >= threshold)
    p_values = mapie_thresholds(confidences, right.astype(int), "precision", 0.95, ranked).p_values.ravel()
    assert 450 < answered < 900
    assert p_values[answered - 5 : answered].min() <= LEVEL < p_values[answered]


@pytest.mark.parametrize("copies", [1, 3])
def test_a_recall_holds_nine_times_in_ten_even_if_each_image_has_copies(copies):
    random, recalls = np.random.default_rng(0), []
    for _ in range(300):
        scores, labels = draw(random, (10, 60), gap=1)
        groups = np.arange(70).repeat(copies)
        rule = rule_for(Goals(recall={"b": 0.9}), scores[groups], labels[groups], groups)
        recalls.append(norm.cdf((1 + rule.boosts[1] / 2) / 2**0.5))
    assert np.mean(np.array(recalls) >= 0.9) >= 0.9
    assert np.mean(recalls) < 0.97


@pytest.mark.parametrize("priors", [None, {"a": 0.8, "b": 0.15, "c": 0.05}])
def test_an_error_holds_nine_times_in_ten_for_the_mix_in_use(priors):
    random = np.random.default_rng(0)
    new, errors = draw(random, (16_000, 3000, 1000) if priors else (7000,) * 3), []
    for _ in range(100):
        try:
            right, answered = outcome(rule_for(Goals(priors, max_error=0.05), *draw(random, (150,) * 3)), *new)
        except NoPromise:
            continue
        errors.append(1 - right[answered].mean())
    assert len(errors) > 90
    assert np.mean(np.array(errors) <= 0.05) >= 0.85
    assert np.mean(errors) > 0.02


def test_many_examples_of_one_class_do_not_vouch_for_a_few_that_the_priors_weigh_heavily():
    random, broken = np.random.default_rng(0), 0
    new = draw(random, (16_000, 4000), gap=1.5)
    for _ in range(100):
        with suppress(NoPromise):
            rule = rule_for(Goals({"a": 0.8, "b": 0.2}, max_error=0.05), *draw(random, (500, 5), gap=1.5))
            right, answered = outcome(rule, *new)
            broken += right[answered].mean() < 0.95
    assert broken <= 10


def test_the_error_that_a_refusal_names_can_be_promised():
    for seed in range(20):
        sample = draw(np.random.default_rng(seed), (40, 40, 40), gap=0.8)
        with pytest.raises(NoPromise, match="or allow") as refusal:
            rule_for(Goals(max_error=0.03), *sample)
        assert rule_for(Goals(max_error=float(str(refusal.value).split()[-1].rstrip("."))), *sample).costs.answered


def test_two_recalls_are_met_together_or_refused():
    scores, labels = draw(np.random.default_rng(0), (200, 200, 200))
    right, _ = outcome(rule_for(Goals(recall={"a": 0.87, "b": 0.87}), scores, labels), scores, labels)
    assert min(right[labels == 0].mean(), right[labels == 1].mean()) > 0.9 > right[labels == 2].mean()
    with pytest.raises(NoPromise, match="confuses 'a' and 'b'"):
        rule_for(Goals(recall={"a": 0.98, "b": 0.98}), scores, labels)


@pytest.mark.parametrize(("goals", "sizes"), [(Goals(recall={"b": 0.9}), (5, 26)), (Goals(max_error=0.05), (27, 27))])
def test_the_number_of_examples_that_is_asked_for_is_enough_and_one_fewer_is_not(goals, sizes):
    scores, labels = draw(np.random.default_rng(0), sizes, gap=9)
    assert rule_for(goals, scores, labels).goals == goals
    needed = sizes[1] if goals.recall else sum(sizes)
    with pytest.raises(NoPromise, match=f"at least {needed} independent examples.* count as {needed - 1}\\."):
        rule_for(goals, scores[:-1], labels[:-1])


def test_overruled_labels_count_as_mistakes():
    scores, labels = draw(np.random.default_rng(0), (30, 30), gap=9)
    with pytest.raises(NoPromise, match=r"at least 43 .* the 1 that `relabel` took"):
        rule_for(Goals(recall={"b": 0.9}), scores, labels, overruled=np.array([1]))
    with pytest.raises(NoPromise, match=r"cannot be promised.* 3\.2%.* about \d+ examples"):
        rule_for(Goals(max_error=0.05), scores, labels, overruled=np.array([0, 1]))


def test_priors_are_estimated_and_calibrated_from_scores_with_a_wrong_scale_and_bias():
    random, offsets = np.random.default_rng(0), np.array([0.4, 0, -0.4])
    (scores, labels), (new, truth) = draw(random, (400,) * 3), draw(random, (4000, 750, 250))
    shares = estimate_shares(new + offsets, scores + offsets, labels, 1.0)
    assert shares == pytest.approx([0.8, 0.15, 0.05], abs=0.025)
    scale, biases = calibrate(scores + offsets, labels, shares, 1.0)
    true = softmax(2 * new + np.log(np.bincount(truth)), 1)
    assert np.abs(softmax(scale * (new + offsets) + biases, 1) - true).mean() < 0.015
