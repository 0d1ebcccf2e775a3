"""Choosing a method, on made-up features."""

import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.neighbors import NearestCentroid
from sklearn.pipeline import make_pipeline

from aristotelian import ConceptDictionary, FusedRidge, HierarchicalEncoder
from aristotelian.classifier.model.held_out import hold_out
from aristotelian.method.fitted import FittedMethod
from aristotelian.method.selection.search import MethodSearch, best_layer, best_method, other_candidates, ridge, search
from aristotelian.method.tensors import as_tensor

MIDDLE, LAST = ("block1", "mean"), ("norm", "cls")


def made_up(labels, strengths, seed=0, views=1):
    random = np.random.default_rng(seed)
    signal = np.eye(12)[labels][:, None]
    return {
        column: random.normal(size=(len(labels), views, 12)) + strength * signal
        for column, strength in strengths.items()
    }


def nested_search(features, labels):
    """Each image is a group of its own."""
    return hold_out(best_method, features, labels, np.arange(len(labels)).astype(str), nested=True)


def test_the_papers_rule_takes_the_layer_that_separates_the_classes():
    labels = np.arange(36) % 3
    best = best_layer(made_up(labels, {MIDDLE: 5, LAST: 0}), labels)
    assert best.name == "the paper's vote at Stage 2 with the euclidean distance on the patch mean of block1"


@pytest.mark.parametrize(("middle", "last", "kept"), [(4, 4, True), (2.2, 2, True), (5, 0, False)])
def test_the_default_stands_unless_it_is_clearly_beaten(middle, last, kept):
    labels = np.arange(36) % 3
    best = search(made_up(labels, {MIDDLE: middle, LAST: last}), labels).best
    assert (best.name == "ridge regression on the CLS token of the final norm") == kept
    assert (MIDDLE in best.columns) != kept


def test_the_papers_vote_wins_where_no_line_parts_the_classes():
    labels = np.arange(90) % 3
    line = (8.0 * labels + np.random.default_rng(0).normal(size=90))[:, None, None]
    assert not search({LAST: line}, labels).best.name.startswith("ridge")


def test_the_kernel_wins_where_only_two_layers_together_tell_the_class():
    signs = np.random.default_rng(0).choice([-1, 1], (2, 60))
    noise = np.random.default_rng(1).normal(0, 0.2, (2, 60))
    features = dict(zip((MIDDLE, LAST), (signs + noise)[..., None, None], strict=True))
    assert isinstance(search(features, (signs[0] == signs[1]).astype(int)).best.classifier, FusedRidge)


def test_the_choice_does_not_inflate_the_estimate(monkeypatch):
    monkeypatch.setattr("aristotelian.method.selection.search._SIGNIFICANT", 0)
    monkeypatch.setattr("aristotelian.method.selection.search.DISTANCES", [])
    labels, best, nested = np.arange(20) % 2, [], []
    for seed in range(8):
        noise = made_up(labels, {(f"block{n}", "mean"): 0 for n in range(20)}, seed)
        best.append(100 * max(result.correct.mean() for result in search(noise, labels).cv_results.values()))
        nested.append(nested_search(noise, labels).estimate().accuracy)
    assert np.mean(nested) < 58 < 68 < np.mean(best)


def test_an_images_views_never_vouch_for_each_other():
    labels = np.arange(16) % 4
    copies = {LAST: made_up(labels, {LAST: 0})[LAST].repeat(8, 1)}
    results = search(copies, labels).cv_results
    assert sum("vote" in name for name in results) == 9
    assert max(result.correct.mean() for result in results.values()) < 0.6


def test_a_classs_only_image_is_always_fitted_and_never_scored():
    labels = np.array([0, 1, 1, 2, 2, 2])
    held_out = nested_search(made_up(labels, {MIDDLE: 30, LAST: 9}), labels)
    assert held_out.predicted.tolist() == [-1, 1, 1, 2, 2, 2]
    assert (held_out.estimate(), held_out.untested.tolist()) == (None, [0])


@pytest.mark.parametrize("count", [9, 60])
def test_each_method_is_the_estimator_that_it_is_named_for(count):
    labels = np.arange(count) % 3
    features, queries = made_up(labels, {LAST: 2}), np.random.default_rng(1).normal(size=(40, 12))
    raw = features[LAST][:, 0]

    def scores(words):
        spec = next(spec for spec in (ridge({LAST: 12}), *other_candidates([LAST], LAST, 1)) if words in spec.name)
        return FittedMethod.fit(spec, features, labels).scores({LAST: as_tensor(queries)}).numpy()

    peer = Ridge(raw.var(0).sum()).fit(raw, np.eye(3)[labels])
    assert scores("ridge") == pytest.approx(peer.predict(queries) - 1 / 3)
    assert (scores("centroid").argmax(1) == NearestCentroid().fit(raw, labels).predict(queries)).all()
    assert scores("kernel") == pytest.approx(FusedRidge().fit(raw, labels).decision_function(queries))
    for stage in (1, 2, 3):
        paper = make_pipeline(HierarchicalEncoder(stage), ConceptDictionary(min(15, count // 3))).fit(raw, labels)
        assert scores(f"Stage {stage} with the mahalanobis") == pytest.approx(paper.predict_proba(queries))


def test_the_estimator_that_a_study_measures_makes_the_choice_that_fit_makes():
    labels = np.arange(36) % 3
    features, queries = (made_up(labels, {MIDDLE: 5, LAST: 0}, seed) for seed in (0, 1))
    flat, asked = (np.concatenate(list(each.values()), axis=2)[:, 0] for each in (features, queries))
    fitted = FittedMethod.fit(search(features, labels).best, features, labels)
    expected = fitted.scores({column: as_tensor(array[:, 0]) for column, array in queries.items()})
    assert MIDDLE in fitted.columns
    assert MethodSearch([MIDDLE, LAST], [12, 12]).fit(flat, labels).scores(asked) == pytest.approx(expected.numpy())
