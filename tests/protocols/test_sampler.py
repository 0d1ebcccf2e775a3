from collections import Counter

import numpy as np
import pytest
from support import studies

from aristotelian import AristotelianError
from aristotelian.datasets.store import ImageStore
from aristotelian.protocols.sampling.plan import Plan


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    studies.enter(tmp_path, monkeypatch)


def drawn(dataset, experiment, changes=()):
    graph = studies.graph_of(changes)
    plan = Plan.load(studies.make(graph, graph.plan(dataset, experiment)))
    return plan, ImageStore(studies.make(graph, graph.store(dataset)))


def test_all_way_caps_each_class_and_scores_the_whole_test_split():
    plan, store = drawn("retinamnist", "all_way", {"all_way.unlabelled_per_class": 15})
    assert Counter(plan.labels[plan.unlabelled]) == {0: 15, 1: 15, 2: 15}
    assert [Counter(plan.labels[trial]) for trial in plan.labelled] == [{0: 10, 1: 10, 2: 10}] * 2
    assert set(plan.labelled[0]) != set(plan.labelled[1])
    assert list(plan.images[plan.evaluated]) == list(np.flatnonzero(store.splits == "test"))
    assert list(store.labels[plan.images]) == list(plan.labels.astype(str))


def test_a_few_shot_sweep_scores_held_out_classes_and_fits_its_encoders_on_base_ones():
    plan, store = drawn("mini_imagenet", "sweep", {"sweep.labelled_per_class": 64, "sweep.evaluated": 200})
    splits = store.splits[plan.images]
    assert set(splits[plan.unlabelled]) == {"train"}
    assert set(splits[plan.labelled[0]]) == set(splits[plan.evaluated]) == {"validation"}
    assert Counter(plan.labels[plan.labelled[0]]) == Counter(plan.labels[plan.evaluated]) == dict.fromkeys(range(6), 4)


def test_an_episode_has_distinct_classes_all_views_of_its_support_and_plain_queries():
    plan, _ = drawn("mini_imagenet", "episodic")
    assert (plan.labelled.shape, plan.evaluated.shape) == ((12, 5, 5, 8), (12, 5, 3))
    assert (plan.views[plan.labelled] == np.arange(8)).all()
    assert not plan.views[plan.evaluated].any()
    assert (plan.images[plan.labelled] == plan.images[plan.labelled[..., :1]]).all()
    for support, queries in zip(plan.labelled[..., 0], plan.evaluated, strict=True):
        rows = np.hstack([support, queries])
        assert len(set(rows.ravel())) == rows.size
        assert (plan.labels[rows] == plan.labels[rows[:, :1]]).all()
        assert len(set(plan.labels[rows[:, 0]])) == 5
    assert len({episode.tobytes() for episode in plan.evaluated}) == 12


def test_the_background_is_stratified_over_base_classes():
    plan, store = drawn("cifar_fs", "episodic", {"episodic.unlabelled": 150})
    counts = Counter(store.labels[plan.images[plan.unlabelled]])
    assert set(counts) == set(store.labels[store.splits == "train"])
    assert Counter(counts.values()) == {2: 42, 3: 22}


def test_only_what_is_used_is_embedded():
    plan, _ = drawn("cifar_fs", "episodic", {"episodic.shots": [1], "episodic.images_per_class": 5})
    used = np.concatenate([plan.unlabelled, plan.labelled.ravel(), plan.evaluated.ravel()])
    assert set(used) == set(range(len(plan)))
    assert max(Counter(plan.labels[(plan.views == 0) & (plan.labels >= 0)]).values()) == 5


def test_the_seed_changes_the_episodes_and_the_number_of_shots_does_not():
    def queries(changes):
        plan, _ = drawn("mini_imagenet", "episodic", changes)
        return plan.images[plan.evaluated].tolist()

    assert queries({}) == queries({"episodic.shots": [2]}) != queries({"seed": 1})


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"episodic.ways": 7}, "6 test classes, too few.*episodic.ways"),
        ({"episodic.queries": 4}, "8 distinct images, too few.*episodic.shots"),
    ],
)
def test_data_that_turns_out_too_small_for_an_episode_is_named(changes, message):
    with pytest.raises(AristotelianError, match=message):
        drawn("mini_imagenet", "episodic", changes)
