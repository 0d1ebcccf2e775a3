"""`InformedRidge` on made-up features, in which the class, the camera and the names each have their own directions."""

import numpy as np
import pytest
from sklearn.linear_model import Ridge

from aristotelian import AristotelianError, InformedRidge
from aristotelian.method.given import Given
from aristotelian.method.linear.embedding_trust import last_share, separation_share
from aristotelian.method.linear.steady_ridge import SteadyRidge

WIDTH = 24
WIDTHS, ROLES = [WIDTH] * 3, ["projected", "layer", "last"]
MEANS, CAMERA = (np.random.default_rng(seed).normal(size=(3, 3 * WIDTH)) for seed in (1, 2))
CAMERA = CAMERA[0] * np.repeat([0, 1, 0], WIDTH)
NAMES = MEANS[:, :WIDTH]


def images(labels, seed, signal=0.4, dim=0):
    """All images are much alike, so that the earlier layer counts."""
    noise = np.random.default_rng(seed).normal(size=(len(labels), 3 * WIDTH))
    return 3 + signal * MEANS[labels] + noise + np.multiply.outer(dim, CAMERA)


def copies_of(features):
    return np.stack([features, features + np.random.default_rng(0).normal(0, 2, (len(features), 1)) * CAMERA], axis=1)


def fitted(features, labels, **given):
    return InformedRidge(WIDTHS, ROLES).fit(features, labels, **given)


def test_changes_act_as_copies_that_are_moved_both_ways():
    random, labels = np.random.default_rng(0), np.arange(12) % 3
    inputs, changes, weights = random.normal(size=(12, 5)), random.normal(size=(12, 5)), random.uniform(1, 2, 12)
    ridge = SteadyRidge(np.r_[inputs, np.sqrt(weights)[:, None] * changes], labels, weights, 0.3)
    oracle = Ridge(0.3).fit(
        np.r_[inputs + changes, inputs - changes], np.eye(3)[[*labels] * 2], np.tile(weights / 2, 2)
    )
    assert (inputs - ridge.centre) @ ridge.solution + ridge.shares == pytest.approx(oracle.predict(inputs))


@pytest.mark.parametrize("width", [5, 40])
def test_skill_is_that_of_fits_that_leave_each_example_out(width):
    random, labels = np.random.default_rng(0), np.arange(12) % 3
    inputs, changes, errors = random.normal(size=(12, width)), random.normal(size=(4, width)), []
    for row in range(12):
        ridge = SteadyRidge(np.r_[np.delete(inputs, row, 0), changes], np.delete(labels, row), np.ones(11), 0.3)
        errors.append(np.eye(3)[labels[row]] - (inputs[row] - ridge.centre) @ ridge.solution - ridge.shares)
    expected = 1 - np.square(errors).mean(0) / np.eye(3)[labels].var(0)
    assert SteadyRidge(np.r_[inputs, changes], labels, np.ones(12), 0.3).skill() == pytest.approx(expected)


def test_copies_keep_a_camera_that_differs_by_class_from_being_learnt():
    labels, truth = np.arange(30) % 2, np.arange(400) % 2
    features, swapped = images(labels, 0, dim=2 * labels), images(truth, 1, dim=2 * (1 - truth))
    assert fitted(features, labels).score(swapped, truth) < 0.3
    steady = fitted(features, labels, copies=copies_of(features))
    assert steady.score(swapped, truth) > 0.7
    assert not steady.about_camera_.any()


def test_a_class_that_only_the_camera_sets_apart_is_still_learnt():
    def drawn(labels, seed):
        rows = images(labels % 2, seed, 1.5, labels == 2) - 3
        # The third class has the subjects of both others, and the last embedding is trusted with them.
        return rows + (labels == 2)[:, None] * (np.arange(len(labels)) % 2)[:, None] * 1.5 * (MEANS[1] - MEANS[0])

    labels, truth = np.arange(60) % 3, np.arange(600) % 3
    model = fitted(features := drawn(labels, 0), labels, copies=copies_of(features))
    assert model.about_camera_.tolist() == [False, False, True]
    assert (model.predict(drawn(truth, 1)) == 2)[truth == 2].mean() > 0.7


def test_names_count_as_far_as_the_examples_bear_them_out():
    labels, truth, gains = np.arange(6) % 3, np.arange(300) % 3, {"right": [], "swapped": [], "none": []}
    for seed in range(20):
        features, queries = images(labels, seed, 0.35), images(truth, 99, 0.35)
        for kind, names in zip(gains, (NAMES, np.roll(NAMES, 1, 0), 0 * NAMES), strict=True):
            gains[kind].append(
                fitted(features, labels, names=names).score(queries, truth)
                - fitted(features, labels).score(queries, truth)
            )
    assert np.mean(gains["right"]) > 0.05
    assert gains["swapped"] == gains["none"] == [0] * 20


def test_unlabelled_images_help_though_skewed_and_foreign_ones_change_nothing():
    labels, truth, skewed, gains = np.arange(6) % 3, np.arange(300) % 3, np.repeat(range(3), [120, 40, 12]), []
    foreign = np.random.default_rng(0).normal(size=(200, 3 * WIDTH))
    for seed in range(10):
        features, queries = images(labels, seed, 0.5), images(truth, 99, 0.5)
        alone = fitted(features, labels)
        assert (fitted(features, labels, unlabelled=foreign).weights_ == alone.weights_).all()
        helped = fitted(features, labels, unlabelled=np.r_[images(skewed, 98, 0.5), foreign])
        gains.append(helped.score(queries, truth) - alone.score(queries, truth))
    assert np.mean(gains) > 0.03


def test_classes_that_the_last_embedding_keeps_apart_earn_it_a_share_that_its_spread_does_not():
    labels = np.arange(10) % 2
    clean, mixed = (images(labels, 0, signal)[:, -WIDTH:] for signal in (1.5, 0.1))
    clean, mixed = (each / np.linalg.norm(each, axis=1, keepdims=True) for each in (clean, mixed))
    assert last_share(clean, "cls") == separation_share(mixed, labels) == separation_share(clean[:2], labels[:2]) == 0.1
    assert separation_share(clean, labels) == 0.85


@pytest.mark.parametrize("sizes", [(4, 4, 4), (9, 3, 1)])
def test_a_score_is_the_sum_of_its_parts(sizes):
    labels = np.repeat(range(3), sizes)
    features, query = images(labels, 0, 1), images([1], 1, 1)
    given = {"copies": copies_of(features), "names": NAMES, "unlabelled": images(np.arange(30) % 3, 2, 1)}
    model = fitted(features, labels, **given)
    examples, columns, others = model.contributions(features, labels, query[0], 1, **given)
    assert set(others) == {"names", "unlabelled"}
    score = model.scores(query)[0, 1] - model.bias_[1]
    assert (examples.sum() + sum(others.values()), columns.sum()) == pytest.approx((score, score))


def test_a_rare_class_is_found_about_as_often_as_a_common_one():
    labels, truth = np.repeat([0, 1], [60, 5]), np.arange(600) % 2
    hits = np.mean([fitted(images(labels, seed), labels).predict(images(truth, 99)) == truth for seed in range(8)], 0)
    assert hits[truth == 1].mean() == pytest.approx(hits[truth == 0].mean(), abs=0.12)


def test_a_copy_is_left_out_of_every_fit_that_its_example_is():
    given = Given(np.arange(6).reshape(6, 1, 1), np.array([0, 0, 2, 2, 5, 5]))
    assert {name: array.ravel().tolist() for name, array in given.keywords(np.array([0, 1, 5])).items()} == {
        "copies": [0, 1, 4, 5]
    }


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"copies": np.zeros((4, 72))}, r"`copies`.*\(2, 72\)"),
        ({"unlabelled": np.full((4, 72), np.nan)}, "`unlabelled` should be finite"),
        ({"names": NAMES[:2]}, "2 rows, and there are 3 classes"),
        ({"names": MEANS}, r"`names`.*\(24,\)"),
    ],
)
def test_arguments_of_the_wrong_shape_are_refused(given, message):
    with pytest.raises(AristotelianError, match=message):
        fitted(images(labels := np.arange(6) % 3, 0), labels, **given)
