"""`BlendedRidge` against its definition, on made-up features."""

import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.metrics import balanced_accuracy_score

from aristotelian import AristotelianError, BlendedRidge
from aristotelian.method.linear.ridge import RidgeSystem

WIDTHS = [20, 30, 10]


def made_up(sizes, seed=0, widths=WIDTHS, strength=1.0):
    labels, width = np.arange(len(sizes)).repeat(sizes), sum(widths)
    means = strength * np.random.default_rng(99).normal(size=(len(sizes), width))
    return means[labels] + np.random.default_rng(seed).normal(size=(len(labels), width)), labels


def by_definition(features, queries, share):
    """The blend of the columns' kernels, with full covariance matrices."""
    count, kernel = len(features), 0
    both = np.concatenate([features, queries]) - features.mean(0)
    *earlier, last = np.split(both, np.cumsum(WIDTHS)[:-1], axis=1)
    for column in earlier:
        variances = column[:count].var(0)
        column = column / np.sqrt(variances + 0.5 * variances.mean())
        scatter = column[:count].T @ column[:count]
        floor = np.trace(scatter) / min(count, 200)
        own = column @ np.linalg.solve(scatter + floor * np.eye(len(scatter)), column[:count].T)
        kernel += (1 - share) / len(earlier) * own / np.diag(own).mean()
    own = last @ last[:count].T
    return kernel + share * own / np.diag(own).mean()


@pytest.mark.parametrize("each", [1, 5, 90], ids=["one shot", "fewer examples than features", "more"])
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_it_is_kernel_ridge_regression_on_the_blend(each, dtype):
    (features, labels), (queries, _) = made_up([each] * 3), made_up([4] * 3, seed=1)
    fitted = BlendedRidge(WIDTHS).fit(features.astype(dtype), labels)
    kernel, count = by_definition(features, queries, fitted.share_), len(labels)
    coefficients = np.linalg.solve(kernel[:count] + fitted.penalty_ * np.eye(count), np.eye(3)[labels] - 1 / 3)
    assert fitted.scores(queries) == pytest.approx(kernel[count:] @ coefficients, abs=1e-4)


@pytest.mark.parametrize("sizes", [[1, 1], [3, 8, 5], [70, 20, 40]])
@pytest.mark.parametrize("views", [1, 2])
def test_contributions_add_up_to_the_score(sizes, views):
    features, labels = made_up(views * np.array(sizes))
    fitted, query = BlendedRidge(WIDTHS, views=views).fit(features, labels), made_up([1, 1], seed=1)[0][1]
    examples, columns = fitted.contributions(features, labels, query, 1)
    assert [examples.sum(), columns.sum()] == pytest.approx([fitted.scores([query])[0, 1] - fitted.bias_[1]] * 2)
    assert labels[examples.argmax()] == 1 or sizes == [1, 1]


@pytest.mark.parametrize("count", [12, 60])
@pytest.mark.parametrize("views", [1, 3])
def test_leverages_give_the_residuals_of_refits_without_each_image(count, views):
    inputs, targets = np.split(np.random.default_rng(0).normal(size=(count, 21)), [20], axis=1)
    system = RidgeSystem(inputs, 2.0)
    residuals = (targets - inputs @ system.solve(targets))[-views:]
    refit = Ridge(2.0, fit_intercept=False).fit(inputs[:-views], targets[:-views, 0])
    held_out = np.linalg.solve(np.eye(views) - system.leverages(views)[-1], residuals)[:, 0]
    assert held_out == pytest.approx(targets[-views:, 0] - refit.predict(inputs[-views:]))


def test_a_rare_class_is_found_as_often_as_a_common_one():
    widths = [300, 300]
    features, labels = made_up([190, 10], widths=widths, strength=0.2)
    queries, truth = made_up([500, 500], seed=1, widths=widths, strength=0.2)
    balanced, plain = (BlendedRidge(widths, each).fit(features, labels).predict(queries) for each in (True, False))
    assert 0.4 < balanced.mean() < 0.6
    assert plain.mean() < 0.2
    assert balanced_accuracy_score(truth, balanced) > 0.9


def test_the_last_embedding_counts_less_where_it_finds_all_images_alike():
    features, labels = made_up([1] * 4)
    alike = features + np.r_[np.zeros(50), np.full(10, 20)]
    assert BlendedRidge(WIDTHS).fit(alike, labels).share_ < 0.3
    assert BlendedRidge(WIDTHS).fit(features, labels).share_ > 0.8


def test_patch_means_earn_their_share_at_a_smaller_spread_than_cls_tokens():
    # The last column's rows have a cosine of a half with each other.
    features = np.c_[made_up([1] * 4, widths=[5])[0], np.eye(4), np.ones(4)]
    shares = [BlendedRidge([5, 5], pooling=each).fit(features, range(4)).share_ for each in ("cls", "mean")]
    assert shares == pytest.approx([0.1 + 0.85 / 6, 0.1 + 0.85 * 2 / 3])


def test_constant_columns_are_passed_over():
    features, labels = made_up([5, 5])
    padded = np.c_[np.zeros((10, 4)), features]
    expected = BlendedRidge(WIDTHS).fit(features, labels).scores(features)
    assert BlendedRidge([4, *WIDTHS]).fit(padded, labels).scores(padded) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("settings", "message"), [({"widths": [5]}, "add up to the 60"), ({"views": 2}, "consecutive")]
)
def test_settings_that_do_not_fit_the_features_are_refused(settings, message):
    with pytest.raises(AristotelianError, match=message):
        BlendedRidge(**settings).fit(*made_up([3, 3]))
