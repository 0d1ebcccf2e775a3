"""The comparison on the tiny study: what it scores, on what, and what may bear on it."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from easyfsl.methods import SimpleShot
from easyfsl.utils import evaluate_on_one_task
from sklearn.base import BaseEstimator
from sklearn.linear_model import RidgeClassifier
from sklearn.metrics import balanced_accuracy_score, roc_auc_score
from sklearn.neighbors import KNeighborsClassifier
from support import standins, studies

from aristotelian import ConceptDictionary, FusedRidge, MethodSpec
from aristotelian.features.reader import FeatureSet
from aristotelian.method.builtin import ours
from aristotelian.method.paper.dictionary import UncentredDictionary
from aristotelian.protocols import comparison
from aristotelian.protocols.method_inputs import MethodInputs
from aristotelian.protocols.sampling.plan import Plan
from aristotelian.protocols.scores import load_scores, unpack_hits
from aristotelian.report.catalog import COMPARISON_RESULTS
from aristotelian.storage import SCORES
from aristotelian.study.config.scope import Pair
from aristotelian.study.dag.result_nodes import result_nodes
from aristotelian.study.dag.score_nodes import all_scores, scores_of

COMPARED = {"comparison.methods": ["knn", "nearest_mean", "logistic", "ours"], "sweep.backbones": ["toy-resnet"]}
MEDICAL, NATURAL = Pair("breastmnist", "toy-vit"), Pair("mini_imagenet", "toy-vit")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("compared")


@pytest.fixture
def graph(folder, monkeypatch):
    studies.enter(folder, monkeypatch)
    return studies.graph_of(COMPARED)


def scores(graph, experiment, pair):
    return pd.concat([load_scores(studies.make(graph, node)) for node in scores_of(graph, experiment, pair)])


def embedded(graph, pair, experiment):
    plan, *parts = (studies.make(graph, node) for node in graph.embedded(*pair, experiment))
    return Plan.load(plan), FeatureSet(parts, Plan.load(plan))


@pytest.mark.parametrize("pooling", ["mean", "cls"])
@pytest.mark.parametrize("shots", [1, 5])
def test_the_nearest_mean_is_easyfsls_simpleshot_on_the_same_episodes(graph, pooling, shots):
    plan, stored = embedded(graph, NATURAL, "episodic")
    features = torch.tensor(stored.read("norm", pooling)).double()
    peer = SimpleShot(feature_centering=features[plan.unlabelled].mean(0), feature_normalization=2)
    expected = []
    for support, queries in zip(plan.labelled[:, :, :shots, 0], plan.evaluated, strict=True):
        parts = [
            (features[rows.ravel()], torch.arange(5).repeat_interleave(rows.shape[1])) for rows in (support, queries)
        ]
        right, count = evaluate_on_one_task(peer, *parts[0], *parts[1])
        expected.append(100 * right / count)
    found = scores(graph, "methods", NATURAL).query(f"method == 'nearest_mean ({pooling})' and shots == {shots}")
    assert found["accuracy"].tolist() == pytest.approx(expected)
    assert len(set(expected)) > 1


@pytest.mark.parametrize("backbone", ["toy-vit", "toy-resnet"])
def test_our_episodes_are_ridge_on_the_centred_and_weighted_poolings(graph, backbone):
    plan, stored = embedded(graph, Pair("mini_imagenet", backbone), "episodic")
    parts = []
    for pooling in stored.poolings:
        raw = stored.read(stored.layers[-1], pooling).astype(float)
        centred = raw - raw[plan.unlabelled].mean(0)
        parts.append({"cls": 1, "mean": 0.5}[pooling] * centred / np.linalg.norm(centred, axis=1, keepdims=True))
    vectors, expected = np.hstack(parts), []
    for support, queries in zip(vectors[plan.labelled[:, :, :5, 0]], vectors[plan.evaluated], strict=True):
        support = support.reshape(25, -1)
        weights = support.T @ np.linalg.solve(support @ support.T + np.eye(25), np.eye(5).repeat(5, 0))
        expected.append(100 * np.mean((queries @ weights).argmax(-1) == np.arange(5)[:, None]))
    (recipe,) = ours.contenders((inputs := MethodInputs(plan, {"": stored})).task())
    assert [row["accuracy"] for row in comparison.score_method(recipe, inputs, [5])] == pytest.approx(expected)


def test_all_way_hits_are_those_of_scikit_learns_knn_in_each_trial_across_chunks(graph, monkeypatch):
    monkeypatch.setattr("aristotelian.protocols.evaluate._CHUNK", 7)
    plan, stored = embedded(graph, MEDICAL, "all_way")
    columns = [("block1", "cls"), ("norm", "mean")]
    features = np.hstack([stored.read(*column) for column in columns])
    rows = comparison.score_method(
        MethodSpec("", columns, ConceptDictionary(3, "euclidean", lda=False)), MethodInputs(plan, {"": stored}), []
    )
    hits = unpack_hits(pd.DataFrame(rows).assign(n_evaluated=len(plan.evaluated)))
    for found, labelled in zip(hits, plan.labelled, strict=True):
        peer = KNeighborsClassifier(3).fit(features[labelled], plan.labels[labelled])
        assert (found == 100 * (peer.predict(features[plan.evaluated]) == plan.labels[plan.evaluated])).all()


@pytest.mark.parametrize(("pair", "stage", "metric"), [(MEDICAL, 2, "euclidean"), (NATURAL, 1, "mahalanobis")])
def test_the_ablations_start_from_the_papers_own_scores(graph, pair, stage, metric):
    ablations, paper = scores(graph, "ablations", pair), scores(graph, "val_selected", pair)
    for name, cell in {"start": (stage, metric), "cosine: Stage 2": (2, "cosine")}.items():
        expected = paper.query(f"stage == {cell[0]} and metric == '{cell[1]}'")["accuracy"].tolist()
        assert ablations.query("method == @name")["accuracy"].tolist() == pytest.approx(expected), name


def test_an_ablation_is_what_the_same_change_to_the_config_gives(graph):
    ablations = scores(graph, "ablations", NATURAL)
    layer = scores(graph, "val_selected", NATURAL).query("stage == 1")["layer"].iloc[0]
    changes = {
        "pooling: cls": {"pooling": "cls"},
        "views: 4": {"episodic.views": 4},
        "k: 5": {"episodic.n_neighbors": 5},
        "covariance: pooled": {"covariance": "pooled"},
        "LDA: on": {"episodic.lda": True},
        "layer: last block": {"episodic.layer": "block2"},
    }
    for name, change in changes.items():
        other = studies.graph_of({"episodic.layer": layer, "episodic.metrics": ["mahalanobis"]} | change)
        expected = scores(other, "episodic", NATURAL).query("stage == 1")["accuracy"].tolist()
        assert ablations.query("method == @name")["accuracy"].tolist() == pytest.approx(expected), name


def test_an_uncentred_two_class_lda_can_leave_every_cosine_distance_zero():
    labels = np.arange(60) % 2
    features = np.random.default_rng(0).normal(size=(60, 4)) + 50 + 6 * labels[:, None]
    for kind, expected in {ConceptDictionary: [0, 2], UncentredDictionary: [0]}.items():
        distances, _ = kind(metric="cosine").fit(features, labels)._distances(torch.tensor(features))
        assert distances.unique().tolist() == expected


def test_the_comparison_is_the_same_under_either_selection_and_leaves_the_papers_scores_alone(graph):
    def paths(changes, experiments):
        other = studies.graph_of(changes)
        return [node.path for experiment in experiments for node in scores_of(other, experiment, NATURAL)]

    experiments = ("val_selected", "test_selected", "val_scored", "methods", "ablations")
    assert paths(COMPARED | {"selection": "test"}, experiments) == paths(COMPARED, experiments)
    assert paths(COMPARED, ["val_selected", "sweep"]) == paths({}, ["episodic", "sweep"])
    assert paths(COMPARED, ["test_selected"]) == paths({"selection": "test"}, ["episodic"])


def test_a_further_method_adds_only_its_own_jobs(graph):
    fewer = studies.graph_of(COMPARED | {"comparison.methods": ["knn", "nearest_mean", "logistic"]})
    all_scores(fewer), all_scores(graph)
    assert [node.rule for path, node in graph.nodes.items() if path not in fewer.nodes] == ["method"] * 2


def test_no_test_image_bears_on_the_papers_row(tmp_path, monkeypatch):
    arrays = standins.medmnist_arrays(classes=2)
    arrays["test_images"] = np.random.default_rng(0).permutation(255 - arrays["test_images"])
    spoiled = {"medmnist/breastmnist.npz": standins.npz(arrays)} | standins.mini_imagenet_contents(seeds=(0, 1, 99))
    tables = []
    for name, files in {"one": {}, "other": spoiled}.items():
        studies.enter(tmp_path / name, monkeypatch, files)
        graph = studies.graph_of({"comparison.methods": "knn", "selection": "test"})
        tables.append(pd.read_csv(studies.render(graph, "comparison")["csv"]).query("method == 'paper'"))
    one, other = ({split: list(rows["choice"]) for split, rows in table.groupby("selection")} for table in tables)
    assert one["validation"] == other["validation"]
    assert one["test"] != other["test"]


def test_the_report_has_every_part_and_the_csv_its_columns(graph):
    page = studies.render(graph, "report")["html"].read_text().partition('id="comparison"')[2]
    assert all(f">{result.title}</h3>".replace("'", "&#39;") in page for result in COMPARISON_RESULTS.values())
    table = pd.read_csv("results/tiny/comparison.csv")
    columns = "study dataset backbone protocol shots method selection accuracy ci95 gain gain_low gain_high"
    assert list(table)[:12] == columns.split()
    for _, cell in table.query("source == 'this study'").groupby(["dataset", "shots"], dropna=False):
        paper, others = cell.iloc[0], cell.iloc[1:]
        assert (paper["method"], paper["selection"], len(others)) == ("paper", "validation", 8)
        assert others["gain"].tolist() == pytest.approx(list(others["accuracy"] - paper["accuracy"]), abs=0.016)
    published = table.query("source == 'published'").set_index("method")["accuracy"]
    assert published.to_dict() == {"ResNet-18, trained": 86.3, "ResNet-50, trained": 81.2, "Google AutoML Vision": 86.1}
    assert "ResNet-18, trained (published)" in Path("results/tiny/comparison.md").read_text()
    alignment = pd.read_csv("results/tiny/alignment.csv")
    assert len(alignment) == 2 * (9 * 9 + 9 * 3 + 3 * 3)
    assert set(alignment.query("backbone == other_backbone and layer == other_layer")["cka"]) == {1}


@pytest.mark.parametrize("selection", ["test", "validation"])
def test_without_validation_runs_a_comparison_embeds_nothing_more_and_meets_the_studys_own_scores(graph, selection):
    plain = studies.graph_of({"selection": selection})
    graph = studies.graph_of({"selection": selection, "comparison": {"methods": "ours", "validation": False}})
    all_scores(plain), all_scores(graph)
    assert {
        node.rule for node in graph.nodes.values() if node.key not in {each.key for each in plain.nodes.values()}
    } == {"method", "alignment"}
    assert not {"ablations", "selection_cost"} & set(result_nodes(graph))
    table = pd.read_csv(studies.render(graph, "comparison")["csv"]).query("shots == 1").set_index("method")
    cells = scores(graph, "episodic", NATURAL).query("shots == 1").groupby(["stage", "metric"])["accuracy"].mean()
    expected = cells.max() if selection == "test" else cells[1, "mahalanobis"]
    assert table.loc["paper", ["selection", "accuracy"]].tolist() == [selection, pytest.approx(expected, abs=0.006)]
    assert table.loc["ours", "gain"] == pytest.approx(table.loc["ours", "accuracy"] - expected, abs=0.016)


class OnlyPredicts(BaseEstimator):
    def fit(self, X, y):
        return self

    def predict(self, X):
        return np.zeros(len(X), int)


@pytest.mark.parametrize("classifier", [RidgeClassifier(), FusedRidge(), OnlyPredicts()], ids=repr)
def test_a_trial_keeps_its_predictions_and_has_an_auc_if_the_classifier_gives_scores(graph, classifier):
    plan, stored = embedded(graph, MEDICAL, "all_way")
    features = stored.read("norm", "mean").astype(float)
    row = next(
        comparison.score_method(MethodSpec("", [("norm", "mean")], classifier), MethodInputs(plan, {"": stored}), [])
    )
    classifier.fit(features[plan.labelled[0]], plan.labels[plan.labelled[0]])
    truth, queries = plan.labels[plan.evaluated], features[plan.evaluated]
    assert np.frombuffer(row["predicted"], "<u4").tolist() == classifier.predict(queries).tolist()
    assert row["balanced_accuracy"] == pytest.approx(100 * balanced_accuracy_score(truth, classifier.predict(queries)))
    scored = hasattr(classifier, "decision_function")
    auc = 100 * roc_auc_score(truth, classifier.decision_function(queries)) if scored else np.nan
    assert row["auc"] == pytest.approx(auc, nan_ok=True)


def test_the_csv_has_every_methods_balanced_accuracy_and_auc_unless_its_stored_scores_lack_them(tmp_path, monkeypatch):
    studies.enter(tmp_path, monkeypatch)
    graph = studies.graph_of(
        {"comparison": {"methods": ["ridge", "search"], "validation": False}, "episodic.episodes": 3}
    )

    def table():
        return pd.read_csv(studies.render(graph, "comparison")["csv"]).query("source == 'this study'")

    fresh = table()
    assert fresh[["balanced_accuracy", "auc"]].notna().all(axis=None)
    stored = scores(graph, "methods", MEDICAL).query("method == 'ridge'")[["balanced_accuracy", "auc"]].mean()
    found = fresh.query("method == 'ridge' and protocol == 'all_way'")[list(stored.index)]
    assert found.iloc[0].tolist() == pytest.approx(stored.tolist(), abs=0.006)

    path = Path(scores_of(graph, "methods", NATURAL)[0].path)
    content, details = SCORES.load_table(path)
    SCORES.save_table(path, content.drop_columns(["balanced_accuracy", "auc"]), details)
    lacking = table().query("auc.isna() and balanced_accuracy.isna()")
    assert lacking[["method", "protocol"]].values.tolist() == [["ridge", "episodic"]] * 2
