"""Choosing a method, on made-up features."""

import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.neighbors import NearestCentroid
from sklearn.pipeline import make_pipeline

from aristotelian import ConceptDictionary, FusedRidge, HierarchicalEncoder
from aristotelian.classifier import choice
from aristotelian.classifier.choice import choose, estimate, predict_unseen
from aristotelian.classifier.methods import Recipe, fit_method
from aristotelian.method.tensors import as_tensor

MIDDLE, LAST = ("block1", "mean"), ("norm", "cls")


def made_up(labels, strengths, seed=0, views=1):
    random = np.random.default_rng(seed)
    signal = np.eye(12)[labels][:, None]
    return {
        column: random.normal(size=(len(labels), views, 12)) + strength * signal
        for column, strength in strengths.items()
    }


@pytest.mark.parametrize(("middle", "last", "kept"), [(4, 4, True), (2.2, 2, True), (5, 0, False)])
def test_the_default_stands_unless_it_is_clearly_beaten(middle, last, kept):
    labels = np.arange(36) % 3
    recipe = choose(made_up(labels, {MIDDLE: middle, LAST: last}), labels).recipe
    assert (recipe == Recipe("ridge", (LAST,))) == kept
    assert (MIDDLE in recipe.columns) != kept


def test_the_papers_vote_wins_where_no_line_parts_the_classes():
    labels = np.arange(90) % 3
    line = (8.0 * labels + np.random.default_rng(0).normal(size=90))[:, None, None]
    assert choose({LAST: line}, labels).recipe.method != "ridge"


def test_the_kernel_wins_where_only_two_layers_together_tell_the_class():
    signs = np.random.default_rng(0).choice([-1, 1], (2, 60))
    noise = np.random.default_rng(1).normal(0, 0.2, (2, 60))
    features = dict(zip((MIDDLE, LAST), (signs + noise)[..., None, None], strict=True))
    assert choose(features, (signs[0] == signs[1]).astype(int)).recipe == Recipe("fused", (MIDDLE, LAST))


def test_the_estimate_is_not_flattered_by_the_choice(monkeypatch):
    monkeypatch.setattr(choice, "_CLEAR", 0)
    monkeypatch.setattr(choice, "METRICS", [])
    labels, best, nested = np.arange(20) % 2, [], []
    for seed in range(8):
        noise = made_up(labels, {(f"block{n}", "mean"): 0 for n in range(20)}, seed)
        best.append(100 * max(trial.correct.mean() for trial in choose(noise, labels).trials.values()))
        nested.append(estimate(predict_unseen(noise, labels), labels).accuracy)
    assert np.mean(nested) < 58 < 68 < np.mean(best)


def test_an_images_views_never_vouch_for_each_other():
    labels = np.arange(16) % 4
    copies = {LAST: made_up(labels, {LAST: 0})[LAST].repeat(8, 1)}
    trials = choose(copies, labels).trials
    assert sum(recipe.method == "dictionary" for recipe in trials) == 9
    assert max(trial.correct.mean() for trial in trials.values()) < 0.6


def test_a_classs_only_image_is_always_fitted_and_never_scored():
    labels = np.array([0, 1, 1, 2, 2, 2])
    predicted = predict_unseen(made_up(labels, {LAST: 30}), labels)
    assert predicted.tolist() == [-1, 1, 1, 2, 2, 2]
    assert estimate(predicted, labels) == pytest.approx((100, 56.55, 100, 5), abs=0.01)


@pytest.mark.parametrize("count", [9, 60])
def test_each_method_is_the_estimator_that_it_is_named_for(count):
    labels = np.arange(count) % 3
    features, queries = made_up(labels, {LAST: 2}), np.random.default_rng(1).normal(size=(40, 12))
    raw = features[LAST][:, 0]

    def scores(*recipe):
        return fit_method(Recipe(*recipe), features, labels).scores({LAST: as_tensor(queries)}).numpy()

    ridge = Ridge(raw.var(0).sum()).fit(raw, np.eye(3)[labels])
    assert scores("ridge", (LAST,)) == pytest.approx(ridge.predict(queries) - 1 / 3)
    assert (scores("nearest_mean", (LAST,)).argmax(1) == NearestCentroid().fit(raw, labels).predict(queries)).all()
    assert scores("fused", (LAST,)) == pytest.approx(FusedRidge().fit(raw, labels).decision_function(queries))
    for stage in (1, 2, 3):
        paper = make_pipeline(HierarchicalEncoder(stage), ConceptDictionary(min(15, count // 3))).fit(raw, labels)
        assert scores("dictionary", (LAST,), stage, "mahalanobis") == pytest.approx(paper.predict_proba(queries))
