"""A method's `params` and `choose`, and the baseline that its gains are over."""

import json

import numpy as np
import pandas as pd
import pytest
from support import standins, studies

from aristotelian.protocols.scores import load_scores
from aristotelian.report.closing_lines import closing_lines
from aristotelian.study.config.scope import Pair
from aristotelian.study.dag.score_nodes import all_scores, scores_of

MEDICAL, NATURAL = Pair("breastmnist", "toy-vit"), Pair("mini_imagenet", "toy-vit")
NEIGHBOURS = [19, 1, 3]
CHOOSING = {"method": "knn", "choose": {"n_neighbors": NEIGHBOURS}}
FIXED = [{"method": "knn", "params": {"n_neighbors": k}} for k in NEIGHBOURS]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("parameters")


@pytest.fixture(autouse=True)
def workspace(folder, monkeypatch):
    studies.enter(folder, monkeypatch)


def graph_with(methods, changes=()):
    small = {"episodic.views": 1, "episodic.episodes": 6}
    return studies.graph_of({"comparison": {"methods": methods, "validation": False}} | small | dict(changes))


def table(graph):
    rows = pd.read_csv(studies.render(graph, "comparison")["csv"]).query("source == 'this study'")
    return rows.fillna({"shots": 0}).set_index(["shots", "method"]).sort_index()


def test_a_changed_parameter_makes_only_its_own_scores_and_a_second_setting_leaves_the_first():
    graphs = [graph_with(["ridge", *entries]) for entries in (FIXED[:1], FIXED[1:2], FIXED[:2])]
    first, changed, both = ({node.path for node in all_scores(graph)} for graph in graphs)
    assert [graphs[1].nodes[path].rule for path in set(graphs[1].nodes) - set(graphs[0].nodes)] == ["method"] * 2
    assert both == first | changed


@pytest.mark.parametrize(
    ("method", "params"),
    [
        ("logistic", {"C": 1e-3}),
        ("ridge", {"penalty": 1e3}),
        ("knn", {"metric": "cosine"}),
        ("ours", {"gamma": 9, "penalty": 99}),
    ],
)
def test_a_built_in_methods_parameter_reaches_its_classifier(method, params):
    graph = graph_with([method, {"method": method, "params": params}])
    usual, changed = (load_scores(studies.make(graph, node)) for node in scores_of(graph, "methods", NATURAL))
    assert usual["auc"].tolist() != changed["auc"].tolist()


def test_the_value_that_is_best_on_validation_data_is_the_one_that_is_scored():
    on_validation = table(graph_with(FIXED, {"all_way.split": "validation", "episodic.split": "validation"}))
    graph = graph_with([CHOOSING, *FIXED])
    on_test, choices = table(graph), set()
    for shots in (0, 1, 5):
        for pooling in ("mean", "cls"):
            name = f"knn ({pooling}, n_neighbors={{}})"
            best = NEIGHBOURS[np.argmax([on_validation["accuracy"][shots, name.format(k)] for k in NEIGHBOURS])]
            chosen = on_test.loc[shots, f"knn ({pooling}, n_neighbors chosen)"]
            assert (chosen["choice"], chosen["accuracy"]) == (
                f"n_neighbors={best}",
                on_test["accuracy"][shots, name.format(best)],
            )
            choices.add(best)
    assert len(choices) > 1
    stored = load_scores(studies.make(graph, scores_of(graph, "methods", MEDICAL)[0]))
    assert stored.groupby("method")["choice"].nunique().tolist() == [1, 1]


def test_no_test_image_bears_on_the_choice():
    graph = graph_with([CHOOSING])
    for pair in (MEDICAL, NATURAL):
        validation = graph.nodes[scores_of(graph, "methods", pair)[0].inputs["method"]]
        assert {node.wildcards["split"] for node in graph.upstream(validation)} == {"validation"}


def test_a_small_folder_chooses_in_episodes_of_the_classes_that_it_has(folder):
    standins.class_folders(folder / "photos", classes=6, images=8)
    own = {"datasets.mine.images": "photos", "episodic.datasets": "mine", "episodic.ways": 3}
    graph = graph_with([CHOOSING], own)
    (node,) = scores_of(graph, "methods", Pair("mine", "toy-vit"))
    ways = [
        len(load_scores(studies.make(graph, path))["classes"][0]) // 4 for path in (node.inputs["method"], node.path)
    ]
    assert ways == [2, 3]


def test_gains_are_paired_with_any_baseline():
    usual, other = (table(graph_with(["ridge"], {"comparison.baseline": name})) for name in ("paper", "ridge"))
    over_paper, over_ridge = usual.xs("ridge", level="method"), other.xs("paper", level="method")
    assert other.xs("ridge", level="method")["gain"].isna().all()
    assert over_paper["gain"].abs().max() > 1
    assert over_ridge["gain"].tolist() == (-over_paper["gain"]).tolist()
    assert over_ridge["gain_low"].tolist() == pytest.approx((-over_paper["gain_high"]).tolist(), abs=2)


def test_the_metrics_the_main_table_and_the_closing_lines_are_the_comparisons():
    graph = graph_with(["ridge", *FIXED[:2]])
    expected = table(graph)["accuracy"]
    metrics = json.loads(studies.render(graph, "metrics")["json"].read_text())
    files = studies.render(graph, "main_table")
    main = pd.read_csv(files["csv"]).fillna({"shots": 0}).set_index(["shots", "method"]).sort_index()
    assert main["accuracy"].equals(expected)
    places = {0: "breastmnist.all_way", 1: "mini_imagenet.1shot", 5: "mini_imagenet.5shot"}
    assert [metrics[f"{places[shots]}.{method}"] for shots, method in expected.index] == expected.tolist()
    assert main["best"].equals(expected == expected.groupby("shots").transform("max"))
    assert files["tex"].read_text().count(r"\textbf") == main["best"].sum()
    (line,) = (line for line in closing_lines(graph.study).splitlines() if "ridge" in line)
    shown = [float(cell.split()[0].strip("*")) for cell in line.split("|")[3:-1]]
    assert shown == pytest.approx(expected.xs("ridge", level="method").tolist(), abs=0.056)
