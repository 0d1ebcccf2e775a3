"""The interval over images and episodes, against simulated truth and against its definition."""

import runpy

import numpy as np
import pytest
from support import made_up
from support.standins import ROOT

from aristotelian.protocols.intervals import episode_variance, paired_variance


@pytest.fixture
def simulate(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    return runpy.run_path(str(ROOT / "benchmarks/intervals.py"))["simulate"]


@pytest.mark.parametrize("shots", [1, 5])
@pytest.mark.parametrize(("separation", "most"), [(0.6, 98), (0, 99.9)], ids=["real labels", "shuffled labels"])
def test_it_covers_about_95_percent_where_the_papers_does_not(simulate, separation, most, shots):
    found = simulate(separation, shots, classes=10, pool=30, episodes=150, repeats=400)
    assert 92 <= found["ours_covers"] <= most
    assert found["paper_covers"] < 86


def test_it_is_the_papers_variance_plus_the_products_of_each_images_effects_in_two_episodes():
    episodes = made_up.episodes(200)
    random = np.random.default_rng(0)
    outcomes = 100.0 * (random.random(episodes.queries.shape) < random.random(600)[episodes.queries])
    class_means = np.array([outcomes[episodes.classes == number].mean() for number in range(20)])
    residuals = (outcomes - class_means[episodes.classes][..., None]) / 75
    effects = np.zeros((200, 20, 30))
    for effect, residual, classes, support, queries in zip(effects, residuals, *episodes, strict=True):
        effect.ravel()[queries] += residual
        effect.ravel()[support] += residual.sum()
        effect[classes] -= residual.sum() * 5 / 30
    products = effects.reshape(200, -1) @ effects.reshape(200, -1).T
    covariance = products[~np.eye(200, dtype=bool)].mean() * (30 / 25) ** 2
    assert covariance > 0
    assert episode_variance(outcomes, episodes) == pytest.approx(outcomes.mean((1, 2)).var(ddof=1) / 200 + covariance)


@pytest.mark.parametrize("sizes", [[3] * 60, [20] * 8, [1] * 30 + [15] * 6])
@pytest.mark.parametrize("shared", [0.1, 0.8])
def test_the_interval_of_a_difference_covers_the_truth_when_images_come_in_groups(sizes, shared):
    random, groups = np.random.RandomState(0), np.arange(len(sizes)).repeat(sizes)
    draws = shared**0.5 * random.randn(400, len(sizes))[:, groups] + (1 - shared) ** 0.5 * random.randn(
        400, len(groups)
    )
    differences = 100 * np.sign(draws) * (abs(draws) > 0.5)
    margins = 1.96 * np.sqrt([paired_variance(each, groups) for each in differences])
    assert np.mean(abs(differences.mean(axis=1)) <= margins) >= 0.92
    assert np.median(margins) < 1.5 * 1.96 * differences.mean(axis=1).std()
