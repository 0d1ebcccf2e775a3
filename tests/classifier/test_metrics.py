"""The scores of `evaluate`, and the choices of `audit` and `suggest`, on made-up numbers."""

import numpy as np
import pytest
from scipy.special import softmax
from sklearn import metrics as oracle

from aristotelian.classifier.evaluation.confusion import confusion, natural_order
from aristotelian.classifier.evaluation.metrics import metrics
from aristotelian.classifier.review.audit import cleaned_probabilities
from aristotelian.classifier.review.suggestion import most_informative
from aristotelian.method.linear.ridge import BalancedRidge
from aristotelian.method.spec import MethodSpec

SCORES = ("accuracy", "balanced_accuracy", "macro_f1", "auc")


def sample(random, groups, size=1):
    """The images of a group share their class and most of their noise."""
    truth = random.choice(3, groups, p=[0.6, 0.3, 0.1])
    scores = (1.5 * np.eye(3)[truth] + random.normal(size=(groups, 3))).repeat(size, 0)
    probabilities = softmax(scores + 0.3 * random.normal(size=scores.shape), axis=1)
    return truth.repeat(size), probabilities, np.arange(groups).repeat(size), "abc"


def test_the_scores_are_scikit_learns():
    truth, probabilities, *_ = given = sample(np.random.default_rng(0), 200)
    found, predicted = metrics(*given), probabilities.argmax(1)
    expected = [
        oracle.accuracy_score(truth, predicted),
        oracle.balanced_accuracy_score(truth, predicted),
        oracle.f1_score(truth, predicted, average="macro"),
        oracle.roc_auc_score(truth, probabilities, multi_class="ovr"),
    ]
    assert [found[name] / 100 for name in SCORES] == pytest.approx(expected, abs=1e-4)
    for name, score in (("precision", oracle.precision_score), ("recall", oracle.recall_score)):
        ours = [own[name] / 100 for own in found["classes"].values()]
        assert ours == pytest.approx(score(truth, predicted, average=None), abs=1e-4)
    assert found["majority_accuracy"] == pytest.approx(100 * (truth == 0).mean())


@pytest.mark.parametrize("size", [1, 5])
def test_the_intervals_cover_the_true_scores_with_and_without_groups(size):
    random = np.random.default_rng(0)
    true, draws = metrics(*sample(random, 100_000)), [metrics(*sample(random, 150, size)) for _ in range(200)]
    for name in SCORES:
        low, high = np.array([each["intervals"][name] for each in draws]).T
        assert ((low <= true[name]) & (true[name] <= high)).mean() > 0.9, name
        assert (high - low).mean() < 1.7 * 4 * np.std([each[name] for each in draws]), name


def test_a_perfect_score_on_a_few_images_has_a_wide_interval_and_one_class_has_no_auc():
    found = metrics(np.arange(6) % 2, np.eye(2)[np.arange(6) % 2], np.arange(6), "ab")
    assert all(found[name] == 100 and found["intervals"][name][0] < 65 for name in SCORES)
    found = metrics(np.zeros(2, int), np.eye(2), np.arange(2), "ab")
    assert (found["auc"], found["classes"]["b"]) == (None, {"images": 0, "precision": 0, "recall": None})


def test_a_huge_confusion_matrix_keeps_the_classes_with_mistakes():
    matrix = confusion(np.arange(300), np.r_[np.arange(299), 250], range(300))
    assert (matrix["hidden"], matrix["shown"][-2:], matrix["pairs"]) == (100, [250, 299], [(250, 299, 0, 1)])


def test_the_audit_finds_planted_labels_and_leaves_a_lone_example_untested():
    random, truth = np.random.default_rng(0), np.r_[np.arange(90) % 3, 3]
    features = {("last", "mean"): (4 * np.eye(20)[truth] + random.normal(size=(91, 20))).astype(np.float32)[:, None]}
    labels = np.r_[(truth[:9] + 1) % 3, truth[9:]]
    spec = MethodSpec("", list(features), BalancedRidge())
    own = cleaned_probabilities(spec, features, labels, np.full(91, ""), 8)[np.arange(91), labels]
    assert set(own.argsort()[:9]) == set(range(9))
    assert np.flatnonzero(np.isnan(own)).tolist() == [90]


def test_copies_with_one_wrong_label_do_not_vouch_for_each_other():
    random, labels = np.random.default_rng(0), np.r_[np.arange(40) % 2, [1] * 6]
    vectors = (4 * np.eye(60)[np.arange(41) % 2] + random.normal(size=(41, 60)))[np.r_[:40, [40] * 6]]
    features = {("last", "mean"): vectors.astype(np.float32)[:, None]}
    probabilities = cleaned_probabilities(
        MethodSpec("", list(features), BalancedRidge()), features, labels, [""] * 46, 8
    )
    assert set(probabilities[np.arange(46), labels].argsort()[:6]) == set(range(40, 46))


def test_the_picks_spread_over_the_clusters_that_the_model_is_unsure_of():
    random, clusters = np.random.default_rng(0), np.arange(60) % 6
    pool = np.eye(12)[clusters] + 0.05 * random.normal(size=(60, 12))
    probabilities = np.where(clusters[:, None] < 3, [0.5, 0.5], [0.99, 0.01])
    assert sorted(clusters[most_informative(np.eye(12)[10:], pool, probabilities, 3)]) == [0, 1, 2]
    assert sorted(most_informative(np.eye(12)[10:], pool, np.eye(2)[clusters % 2], 99)) == list(range(60))


def test_classes_are_listed_as_people_sort_them():
    labels = ["10", "b", "2", "100", "A", "class 10", "class 9", "-1", "0.5", "0.25"]
    ordered = [labels[each] for each in natural_order(labels)]
    assert ordered == ["-1", "0.25", "0.5", "2", "10", "100", "A", "b", "class 9", "class 10"]
