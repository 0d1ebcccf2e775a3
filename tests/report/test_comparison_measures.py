"""Paired intervals, the shapes of profiles, savings and CKA, each against a plain way to the same figure."""

import numpy as np
import pandas as pd
import pytest
import scipy.stats
import torch
from support import made_up
from torch.utils.flop_counter import FlopCounterMode

from aristotelian.backbones.backbone import build_network
from aristotelian.backbones.catalog import BACKBONES
from aristotelian.backbones.cost import shares_by_depth
from aristotelian.backbones.weights import locate
from aristotelian.protocols.alignment import unit_gram
from aristotelian.protocols.scores import episode_rows, pack_hits
from aristotelian.report.comparison import methods, shapes
from aristotelian.report.comparison.paired import Cell, PairedRun, summarise


def trials(correct):
    hits = [pack_hits(trial) for trial in correct]
    return pd.DataFrame({"hits": hits, "group": "all_way", "n_evaluated": correct.shape[1]})


def test_an_all_way_interval_is_scipys_paired_bootstrap_over_images_and_their_mean_is_narrower():
    random, entries, peers = np.random.default_rng(0), [], []
    for dataset in ("one", "other"):
        ease = random.random(301)
        ours, theirs = (ease + random.normal(0, 0.1, (5, 301)) < limit for limit in (0.8, 0.75))
        entries.append(
            PairedRun(Cell(dataset, "net", "all_way", None), "ours", "validation", trials(ours), trials(theirs))
        )
        differences = 100 * (ours.mean(0) - theirs.mean(0))
        peers.append(scipy.stats.bootstrap([differences], np.mean, method="percentile", random_state=0))
    rows, means = summarise(entries)
    for row, peer in zip(rows.itertuples(), peers, strict=True):
        assert (row.gain_low, row.gain_high) == pytest.approx(tuple(peer.confidence_interval), abs=0.15)
        assert row.gain_high - row.gain < row.ci95
    spread = 1.96 * np.hypot(*(peer.standard_error for peer in peers)) / 2
    assert (means["gain_high"] - means["gain_low"]).item() / 2 == pytest.approx(spread, rel=0.05)
    assert means["gain"].item() == pytest.approx(rows["gain"].mean(), abs=0.01)


def test_repeating_each_image_within_its_group_narrows_no_interval():
    ours, theirs = np.random.default_rng(0).random((2, 1, 200)) < 0.7
    groups, cell = np.arange(200, dtype="<u4").repeat(4), Cell("one", "net", "all_way", None)
    repeated = [trials(each.repeat(4, axis=1)).assign(image_groups=[groups.tobytes()]) for each in (ours, theirs)]
    pairs = {"once": map(trials, (ours, theirs)), "repeated": repeated}
    rows, _ = summarise(PairedRun(cell, name, "test", *runs) for name, runs in pairs.items())
    for widths in (rows["ci95"], rows["gain_high"] - rows["gain_low"]):
        assert widths[1] == pytest.approx(widths[0], rel=0.1)
    hits, rest = 100.0 * np.vstack([ours, theirs, ours]), (list("abc"), np.array([50, 20, 0]))
    assert shapes.measure(hits.repeat(4, axis=1), *rest, groups) == shapes.measure(hits, *rest) | {"n_evaluated": 800}


def test_episodes_are_paired_by_their_number():
    episodes, predicted = made_up.episodes(50), np.random.default_rng(0).integers(5, size=(50, 5, 15))
    runs = []
    for first in (0, 1):  # The two runs differ in each episode's first query alone.
        predicted[:, 0, 0] = first
        runs.append(pd.DataFrame(episode_rows(episodes, 1, predicted)).assign(group="episodic", n_evaluated=600))
    rows, _ = summarise([PairedRun(Cell("one", "net", "episodic", 1), "ours", "validation", runs[0][::-1], runs[1])])
    assert rows[["gain", "gain_low", "gain_high"]].to_numpy()[0] == pytest.approx([100 / 75] * 3, abs=0.15)
    assert rows["ci95"].item() > 1


def test_the_papers_row_takes_the_stage_and_metric_that_lead_on_validation():
    def run(*accuracies):
        return {"cell": pd.DataFrame({"stage": [1, 1, 2], "metric": ["b", "a", "a"], "accuracy": accuracies})}

    val_selected, test_selected = methods.paper_runs(
        {"val_scored": run(5, 5, 4), "val_selected": run(1, 2, 3), "test_selected": run(6, 7, 8)}, "cell"
    )
    assert (val_selected["accuracy"].item(), test_selected["accuracy"].item()) == (1, 8)


@pytest.mark.parametrize(
    ("profile", "shape", "shallowest"),
    [
        ([60, 70, 80, 80.5, 72, 70], "mound", 2),
        ([85, 80, 70, 70, 70, 70], "mound", 0),
        ([60, 70, 80, 80, 80, 80.5], "plateau", 2),
        ([30, 40, 50, 60, 70, 80], "rising", 5),
    ],
)
def test_a_profiles_shape_and_shallowest_layer(profile, shape, shallowest):
    hits = 100.0 * (np.arange(1000) < 10 * np.array(profile)[:, None])
    found = shapes.measure(hits, list("abcdef"), np.array([50, 40, 30, 20, 10, 0]))
    assert (found["shape"], found["shallowest_layer"]) == (shape, "abcdef"[shallowest])
    assert (found["saving"], found[shape]) == (50 - 10 * shallowest, 100)


def test_a_shape_from_few_images_has_little_support():
    hits = 100.0 * (np.random.default_rng(1).random((6, 30)) < 0.7)
    found = shapes.measure(hits, list("abcdef"), np.array([50, 40, 30, 20, 10, 0]))
    assert found[found["shape"]] < 80
    assert found["saving_low"] < found["saving_high"]


@pytest.mark.parametrize("name", ["vgg11", "vgg19", "resnet18", "resnet50", "dinov2-small"])
def test_the_share_of_compute_at_each_depth_is_what_torch_counts(name):
    spec, counts = BACKBONES[name].with_weights("random"), []
    side = 56 if spec.patch else 32
    network = build_network(spec, locate(spec), side)
    for depth in range(1, len(spec.layers) + 1):
        with FlopCounterMode(display=False) as counter:
            network(torch.zeros(1, side, side, 3, dtype=torch.uint8), depth)
        counts.append(counter.get_total_flops())
    assert shares_by_depth(spec, len(counts)) == pytest.approx(
        np.divide(counts, counts[-1]), abs=0.002 + 0.01 * bool(spec.patch)
    )


def test_cka_is_the_unbiased_hsic_normalised_and_ignores_rotation_scale_and_width():
    def hsic(first, second):
        one, other = (part @ part.T - np.diag(np.square(part).sum(1)) for part in (first, second))
        n = len(one)
        return (one * other).sum() + one.sum() * other.sum() / (n - 1) / (n - 2) - 2 * (one @ other).sum() / (n - 2)

    random = np.random.default_rng(0)
    first = random.normal(size=(60, 8))
    second = np.tanh(first @ random.normal(size=(8, 20))) + 3
    expected = hsic(first, second) / np.sqrt(hsic(first, first) * hsic(second, second))
    assert unit_gram(first) @ unit_gram(second) == pytest.approx(expected)
    assert unit_gram(first) @ unit_gram(7 * first @ scipy.stats.ortho_group.rvs(8, random_state=0)) == pytest.approx(1)
    assert abs(unit_gram(random.normal(size=(60, 2000))) @ unit_gram(random.normal(size=(60, 2000)))) < 0.1
