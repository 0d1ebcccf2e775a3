import numpy as np
import pytest
from sklearn.kernel_ridge import KernelRidge
from sklearn.preprocessing import StandardScaler
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.estimator_checks import parametrize_with_checks

from aristotelian import FusedRidge
from aristotelian.method.linear import fused

LABELS = np.repeat([0, 1, 2], [14, 6, 4])


def features(strength, seed=0):
    return np.random.default_rng(seed).normal(size=(len(LABELS), 8)) + strength * np.eye(8)[LABELS]


@parametrize_with_checks([FusedRidge(), FusedRidge(1, balanced=True)])
def test_it_conforms_to_scikit_learn(estimator, check):
    check(estimator)


@pytest.mark.parametrize("balanced", [False, True])
@pytest.mark.parametrize("strength", [1, 6])
def test_it_is_kernel_ridge_at_the_penalty_that_refitting_without_each_example_picks(strength, balanced, monkeypatch):
    monkeypatch.setattr("aristotelian.method.base._CHUNK", 5)
    raw, queries = features(strength), features(strength, seed=1)
    scaler, targets = StandardScaler().fit(raw), np.eye(3)[LABELS]
    inputs, weights = scaler.transform(raw), compute_sample_weight("balanced" if balanced else None, LABELS)

    def peer(penalty, rows):
        return KernelRidge(penalty, kernel="rbf", gamma=0.125 / 8).fit(inputs[rows], targets[rows], weights[rows])

    def error(penalty):
        held = [peer(penalty, ~left).predict(inputs[left])[0] for left in np.eye(len(raw), dtype=bool)]
        return weights @ np.square(held - targets).sum(1)

    ours, best = FusedRidge(balanced=balanced).fit(raw, LABELS), min(fused.PENALTIES, key=error)
    assert ours.penalty_ == best
    assert ours.decision_function(queries) == pytest.approx(peer(best, slice(None)).predict(scaler.transform(queries)))


def test_no_layers_scale_or_offset_matters_and_a_constant_one_does_no_harm():
    def scores(scales, constant):
        raw, queries = (np.c_[features(2, seed) * scales + 1e3, np.full(24, constant)] for seed in (0, 1))
        return FusedRidge().fit(raw, LABELS).decision_function(queries)

    assert scores(np.logspace(-3, 3, 8), 0.1) == pytest.approx(scores(1, 0))
