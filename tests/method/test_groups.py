"""Groups, and the folds that keep them whole."""

import numpy as np
import pytest

from aristotelian.classifier.model.held_out import HeldOut, hold_out
from aristotelian.method.selection.cross_validation import assign_folds, count_folds
from aristotelian.method.selection.groups import find_groups
from aristotelian.method.selection.search import ridge
from aristotelian.protocols.intervals import grouped_interval, wilson_interval

LAST = ("norm", "cls")


def held_out_by_ridge(images, labels, given=None, picked=None):
    given = np.full(len(labels), "") if given is None else given.astype(str)
    return hold_out(lambda *_: ridge({LAST: images.shape[1]}), {LAST: images[:, None]}, labels, given, False, picked)


def test_bursts_under_arbitrary_labels_promise_no_more_than_chance():
    random = np.random.default_rng(0)
    shots = random.normal(size=(30, 200)).repeat(5, 0) + random.normal(0, 0.4, (150, 200))
    labels = (np.arange(30) % 3).repeat(5)
    held_out = held_out_by_ridge(shots, labels)
    assert held_out.groups.tolist() == np.arange(30).repeat(5).tolist()
    assert held_out.estimate().low < 100 / 3 < held_out.estimate().high


def test_tight_classes_are_no_bursts_and_given_groups_are_kept():
    random, labels = np.random.default_rng(0), np.arange(60) % 3
    images = random.normal(size=(3, 200))[labels] + random.normal(0, 0.4, (60, 200))
    assert len(set(find_groups(images, labels, np.full(60, "")))) == 60
    given = np.array(["a", "a", "b", "b", *[""] * 56], object)
    assert find_groups(images, labels, given)[:6].tolist() == [0, 0, 1, 1, 2, 3]


@pytest.mark.parametrize("seed", range(20))
def test_a_group_lies_in_one_fold_and_every_fit_has_every_class(seed):
    random = np.random.default_rng(seed)
    labels = np.unique(random.geometric(0.5, 30), return_inverse=True)[1]
    groups = random.integers(0, 3 + seed, 30)
    folds = assign_folds(labels, groups)
    assert all(len(set(folds[groups == group])) == 1 for group in groups)
    assert all(set(labels[folds != fold]) == set(labels) for fold in range(5))


def test_copies_narrow_no_interval():
    hits = np.arange(40) < 30
    alone = grouped_interval(hits, np.arange(40), np.ones(40))
    assert alone == pytest.approx((75, *wilson_interval(30, 40)))
    assert grouped_interval(hits.repeat(5), np.arange(40).repeat(5), np.ones(200)) == pytest.approx(alone)


@pytest.mark.parametrize(("rare_groups", "picked"), [([20], []), ([20, 20, 20], []), ([20, 21], [15, 16])])
def test_no_estimate_leaves_out_a_class(rare_groups, picked):
    groups = np.r_[np.arange(15), rare_groups]
    images, labels = np.random.default_rng(0).normal(size=(len(groups), 50)), (groups >= 20).astype(int)
    held_out = held_out_by_ridge(images, labels, groups, np.isin(np.arange(len(groups)), picked))
    assert held_out.untested.tolist() == [1]
    assert held_out.estimate() is held_out.estimate(balanced=True) is None


def test_picked_examples_are_fitted_on_and_scored_but_not_counted():
    random, labels, picked = np.random.default_rng(0), np.arange(40) % 2, np.arange(40) >= 10
    images = np.eye(50)[labels] * np.where(picked, 0, 30)[:, None] + random.normal(size=(40, 50))
    held_out = held_out_by_ridge(images, labels, np.r_[np.arange(39), 1], picked)
    assert held_out.counted.tolist() == (~picked).tolist()
    assert (held_out.estimate().accuracy, held_out.estimate().images) == pytest.approx((100, 10))
    assert held_out.scores.any(1).all() and (held_out.predicted != labels)[picked].any()
    # Only the picked example in a counted one's group is ever missing from a fit that is counted.
    assert np.flatnonzero(picked & np.isin(held_out.folds, held_out.folds[~picked])).tolist() == [39]


def test_each_fold_of_a_small_set_takes_one_group_of_every_class():
    groups = np.arange(24).repeat(4)
    held_out = held_out_by_ridge(np.random.default_rng(0).normal(size=(96, 50)), groups % 3, groups)
    assert [np.bincount(held_out.labels[held_out.folds == fold]).tolist() for fold in range(8)] == [[4, 4, 4]] * 8


def test_a_large_set_gets_no_more_than_five_folds():
    assert count_folds(np.arange(1000) % 10, np.arange(1000)) == 5


@pytest.mark.parametrize("shots", [1, 4])
def test_two_groups_that_are_both_right_promise_little_for_their_class(shots):
    groups = np.arange(17).repeat(shots)
    labels = (groups >= 15).astype(int)
    predicted = np.where(groups == 0, 1, labels)
    held_out = HeldOut(None, labels, groups, groups, None, predicted, np.ones(len(groups), bool))
    # A class whose recall is a third gives two hits now and then, and the balanced accuracy is then 63%.
    assert held_out.estimate(balanced=True).low < 63 < held_out.estimate().low


def test_the_interval_allows_for_examples_that_score_each_other():
    labels, groups = np.arange(80) % 4, np.arange(80)
    predicted = np.where(groups < 60, labels, -1)
    estimate = HeldOut(None, labels, groups, groups // 4, None, predicted, np.ones(80, bool)).estimate()
    assert estimate.low == pytest.approx(wilson_interval(60 / 1.4, 80 / 1.4)[0], abs=0.5)
