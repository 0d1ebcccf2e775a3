"""Each protocol's stored scores, recomputed from the stored features by the public estimators or the oracle."""

import shutil

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import balanced_accuracy_score, roc_auc_score
from support import oracle, standins, studies

from aristotelian import AristotelianError, ConceptDictionary, HierarchicalEncoder
from aristotelian.features.reader import FeatureSet
from aristotelian.protocols.sampling.plan import Plan
from aristotelian.protocols.scores import SIZE_COLUMNS, load_scores, unpack_episodes
from aristotelian.protocols.selection import Choice, best_choices
from aristotelian.protocols.stage_encoders import load_encoders


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    studies.enter(tmp_path, monkeypatch)


def run(dataset, experiment, changes=()):
    """The scores, the plan, and a function from a row of the scores to the encodings behind it."""
    graph = studies.graph_of(changes)
    scores = load_scores(studies.make(graph, graph.scores(dataset, "toy-vit", experiment)))
    plan = Plan.load(graph.plan(dataset, experiment).path)
    features = FeatureSet([studies.make(graph, node) for node in graph.features(dataset, "toy-vit", experiment)], plan)

    def encode(row):
        raw = features.read(row.layer, graph.study.pooling)
        sizes = {name: int(size) for name in ("n_components", "n_words") if pd.notna(size := getattr(row, name))}
        encoder = HierarchicalEncoder(row.stage, **sizes, concatenate=experiment != "sweep", random_state=42)
        return encoder.fit(raw[plan.unlabelled]).transform(raw)

    return scores, plan, encode


@pytest.mark.parametrize("pooling", ["mean", "cls"])
def test_the_sweep_scores_what_the_estimators_would(pooling):
    scores, plan, encode = run("retinamnist", "sweep", {"pooling": pooling})
    assert scores[["layer", "depth"]].value_counts(sort=False).to_dict() == {
        ("block1", 1): 5,
        ("block2", 2): 5,
        ("norm", 3): 5,
    }
    assert scores.loc[scores["n_words"] == 64, "n_words_used"].tolist() == [30] * 3
    assert scores["accuracy"].nunique() > 2
    for row in scores.itertuples():
        encoded, labelled = encode(row), plan.labelled[0]
        dictionary = ConceptDictionary(n_neighbors=3).fit(encoded[labelled], plan.labels[labelled])
        assert row.accuracy == pytest.approx(
            100 * dictionary.score(encoded[plan.evaluated], plan.labels[plan.evaluated])
        )


def test_all_way_scores_what_the_estimators_would():
    scores, plan, encode = run("retinamnist", "all_way")
    assert len(scores) == 3 * 3 * 2
    assert not scores["identical_trials"].any()
    assert scores[["n_unlabelled", "n_labelled", "n_evaluated"]].drop_duplicates().values.tolist() == [[60, 30, 30]]
    truth = plan.labels[plan.evaluated]
    for row in scores.itertuples():
        encoded, labelled = encode(row), plan.labelled[row.trial - 1]
        dictionary = ConceptDictionary(3, row.metric).fit(encoded[labelled], plan.labels[labelled])
        predicted, shares = (
            dictionary.predict(encoded[plan.evaluated]),
            dictionary.predict_proba(encoded[plan.evaluated]),
        )
        expected = [
            np.mean(predicted == truth),
            balanced_accuracy_score(truth, predicted),
            roc_auc_score(truth, shares, multi_class="ovr"),
        ]
        assert [row.accuracy, row.balanced_accuracy, row.auc] == pytest.approx(100 * np.array(expected))


def test_trials_that_cannot_differ_are_flagged():
    scores, *_ = run("breastmnist", "all_way", {"all_way.labelled_per_class": 512})
    assert scores["identical_trials"].all()
    assert set(scores["n_labelled"]) == {60}


@pytest.mark.parametrize("lda", [False, True])
def test_episodes_score_what_the_oracle_would(lda, monkeypatch):
    monkeypatch.setattr("aristotelian.method.paper.episodes._VALUES", 1500)
    changes = {
        "episodic.episodes": 3,
        "episodic.shots": [1, 2],
        "episodic.lda": lda,
        "episodic.views": 4,
        "episodic.n_neighbors": 5,
    }
    scores, plan, encode = run("mini_imagenet", "episodic", changes)
    assert len(scores) == 3 * 3 * 2 * 3
    for row in scores.itertuples():
        encoded = encode(row)
        support, queries = (
            plan.labelled[row.episode - 1, :, : row.shots].ravel(),
            plan.evaluated[row.episode - 1].ravel(),
        )
        predicted = oracle.predict(encoded[queries], encoded[support], plan.labels[support], 5, row.metric, lda)
        assert row.accuracy == pytest.approx(100 * np.mean(predicted == plan.labels[queries]))
        if not lda:
            truth = np.arange(5).repeat(3)
            dictionary = ConceptDictionary(5, row.metric, lda).fit(encoded[support], np.arange(5).repeat(4 * row.shots))
            auc = roc_auc_score(truth, dictionary.predict_proba(encoded[queries]), multi_class="ovr")
            assert [row.balanced_accuracy, row.auc] == pytest.approx([row.accuracy, 100 * auc])
        hits, episodes = unpack_episodes(scores.loc[[row.Index]])
        assert hits.ravel().tolist() == (100 * (predicted == plan.labels[queries])).tolist()
        assert episodes.queries.ravel().tolist() == plan.images[queries].tolist()
        assert episodes.support.ravel().tolist() == plan.images[support[::4]].tolist()


def test_the_episodes_at_every_layer_are_those_of_stage_1_with_that_layer_fixed():
    graph = studies.graph_of()
    layers = load_scores(studies.make(graph, graph.scores("mini_imagenet", "toy-vit", "episodic", every_layer=True)))
    assert layers["layer"].unique().tolist() == ["block1", "block2", "norm"]
    for layer in ("block1", "norm"):
        fixed, *_ = run("mini_imagenet", "episodic", {"episodic.layer": layer})
        assert layers.query("layer == @layer")["hits"].tolist() == fixed.query("stage == 1")["hits"].tolist()


def test_a_fixed_layer_needs_no_sweep_and_its_encoders_open_as_they_were_fitted(tmp_path):
    changes = {"all_way.layer": "block2", "all_way.n_components": 5, "all_way.n_words": 6}
    scores, plan, encode = run("breastmnist", "all_way", changes)
    assert not list(tmp_path.glob("data/studies/tiny/**/sweep*"))
    graph = studies.graph_of(changes)
    encoders = load_encoders(graph.encoders("breastmnist", "toy-vit").path)
    assert list(encoders) == [Choice(1, "block2"), Choice(2, "block2", 5), Choice(3, "block2", 8, 6)]
    manifests = [studies.make(graph, node) for node in graph.features("breastmnist", "toy-vit", "all_way")]
    for choice, encoder in encoders.items():
        assert (encoder.transform(FeatureSet(manifests, plan).read("block2", "mean")) == encode(choice)).all()
    assert set(scores["depth"]) == {2}


def test_encoders_are_never_applied_to_features_of_another_origin(tmp_path, monkeypatch):
    run("retinamnist", "all_way")
    for folder in ("raw", "images", "studies/tiny/plans", "studies/tiny/features"):
        shutil.rmtree(tmp_path / "data" / folder)
    studies.enter(tmp_path, monkeypatch, {"medmnist/retinamnist.npz": standins.npz(standins.medmnist_arrays())})
    with pytest.raises(AristotelianError, match=r"encoders/.* was made with another copy of the data"):
        run("retinamnist", "all_way", {"all_way.n_neighbors": 5})


def test_selection_breaks_ties_by_the_shallower_layer_and_then_the_smaller_size():
    sweep = pd.DataFrame(
        [
            (1, "block10", 10, None, None, 80),
            (1, "block2", 2, None, None, 80),
            (1, "block1", 1, None, None, 79),
            (2, "block3", 3, 64, None, 90),
            (2, "block2", 2, 256, None, 90),
            (2, "block2", 2, 128, None, 90),
            (3, "block1", 1, 512, 64, 70),
            (3, "norm", 13, 512, 256, 71),
            (3, "norm", 13, 512, 128, 71),
        ],
        columns=["stage", "layer", "depth", "n_components", "n_words", "accuracy"],
    ).astype(dict.fromkeys(SIZE_COLUMNS[:2], "Int64"))
    assert best_choices(sweep) == [Choice(1, "block2"), Choice(2, "block2", 128), Choice(3, "norm", 512, 128)]
