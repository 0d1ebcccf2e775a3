import hashlib
import json
from importlib.metadata import version

import pandas as pd
import pytest
from support import studies

from aristotelian.protocols.scores import load_scores
from aristotelian.report.tables.markup import as_markup
from aristotelian.study.dag.result_nodes import result_nodes

SIZES = "n_components n_words n_components_used n_words_used"
SHARED = f"study dataset backbone selection pooling layer depth stage {SIZES}"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("report")


@pytest.fixture(autouse=True)
def workspace(folder, monkeypatch):
    studies.enter(folder, monkeypatch)


@pytest.mark.parametrize(
    ("name", "further", "rows"),
    [
        ("sweep", "accuracy", 2 * 3 * 5),
        ("all_way", "metric trial accuracy balanced_accuracy auc", 3 * 3 * 2),
        ("episodic", "metric shots episodes accuracy ci95", 3 * 3 * 2),
    ],
)
def test_a_tidy_file_starts_with_the_promised_columns(name, further, rows):
    frame = pd.read_csv(studies.render(studies.graph_of(), name)["csv"], dtype=str)
    promised = f"{SHARED} {further}".split()
    assert list(frame)[: len(promised)] == promised
    assert len(frame) == rows
    assert frame[["study", "selection"]].drop_duplicates().values.tolist() == [["tiny", "validation"]]
    assert frame["n_words"].isna().tolist() == (frame["stage"] != "3").tolist()


def test_table_3_gives_each_mean_with_its_interval_and_marks_what_is_published():
    graph = studies.graph_of()
    files = studies.render(graph, "table3")
    table = pd.read_csv(files["csv"])
    episodes = load_scores(graph.scores("mini_imagenet", "toy-vit", "episodic").path)
    ours = table[table["source"] == "this study"]
    assert len(ours) == 18
    for cell in ours.itertuples():
        values = episodes.query("stage == @cell.stage and metric == @cell.metric and shots == @cell.shots")["accuracy"]
        assert [cell.accuracy, cell.ci95] == pytest.approx([values.mean(), 1.96 * values.std() / 12**0.5], abs=0.0051)
        (line,) = [
            line
            for line in files["md"].read_text().splitlines()
            if line.startswith("| this study") and f"{cell.metric.capitalize()}, Stage {cell.stage:.0f}" in line
        ]
        text = f"{cell.accuracy:.2f} ± {cell.ci95:.2f} [± {cell.ci95_images:.2f}]"
        assert line.split("|")[5 if cell.shots == 1 else 6].strip() == text
    assert (ours["ci95_images"] >= ours["ci95"]).all()
    assert (ours["ci95_images"] > ours["ci95"]).any()
    published = table[table["source"] == "published"]
    assert len(published) == 30
    assert published["study"].isna().all()
    assert table["difference"].isna().all()
    assert "toy-vit has RANDOM weights" in files["md"].read_text()


@pytest.mark.parametrize(
    ("changes", "selection", "sentence"),
    [
        ({"selection": "test"}, "test", "chosen on test data"),
        ({"episodic.layer": "norm", "episodic.images_per_class": 8}, "fixed", "at most 8 images"),
    ],
)
def test_a_table_says_how_its_layers_were_chosen_and_what_was_capped(changes, selection, sentence):
    files = studies.render(studies.graph_of(changes), "table3")
    assert set(pd.read_csv(files["csv"])["selection"].dropna()) == {selection}
    assert sentence in files["md"].read_text()
    assert sentence in files["tex"].read_text()


def test_a_table_reads_only_its_own_datasets():
    nodes = result_nodes(studies.graph_of({"episodic.datasets": ["cifar_fs", "mini_imagenet", "fc100"]}))
    datasets = {name: [path.split("/")[4] for path in nodes[name].inputs["scores"]] for name in ("table3", "table4")}
    assert datasets == {"table3": ["mini_imagenet"], "table4": ["cifar_fs", "fc100"]}


def test_text_stays_text_in_latex():
    latex = as_markup("5% of a_b.", ["a&b"], [[r"\input{x} ± $1"]], "#1")["tex"].decode()
    assert r"\caption{5\% of a\_b. \#1}" in latex
    assert r"a\&b" in latex
    assert r"\textbackslash{}input\{x\} $\pm$ \$1" in latex


def test_the_protocol_tables_come_from_the_config():
    graph = studies.graph_of({"sweep.n_neighbors": 7, "episodic.images_per_class": 8, "all_way.layer": "norm"})
    assert not result_nodes(graph)["table1"].inputs["scores"]
    sweep, protocols = (pd.read_csv(studies.render(graph, name)["csv"], index_col=0) for name in ("table1", "table2"))
    assert sweep.loc["Classifier", "sweep"] == "LDA; k = 7; Mahalanobis"
    assert sweep.loc["Datasets", "sweep"] == "miniImageNet"
    assert protocols.loc["Scored on", "episodic"] == "3 queries a test class, from 8 images"
    assert protocols.loc["Layer and sizes", "all_way"].startswith("fixed: norm")


def test_the_provenance_names_the_data_the_weights_and_the_machine():
    record = json.loads(studies.render(studies.graph_of(), "provenance")["json"].read_text())
    name = "medmnist/breastmnist.npz"
    assert record["data_sha256"][name] == [hashlib.sha256(studies.mirror_files()[name]).hexdigest()]
    assert record["backbones"]["toy-vit"]["revision"] == ["random"]
    assert record["backbones"]["toy-vit"]["precision"] == ["fp32"]
    assert [machine["torch"] for machine in record["extracted_on"]] == [version("torch")]
    assert record["config"]["episodic"]["episodes"] == 12


def test_a_backbone_that_is_only_swept_is_featured_when_the_protocols_ones_are_not_swept():
    fixed = {"all_way.layer": "stem", "all_way.backbones": ["resnet18"], "episodic.layer": "norm"}
    nodes = result_nodes(studies.graph_of(fixed | {"sweep.backbones": ["resnet50"]}))
    assert {backbone for *_, backbone in nodes["figure3"].settings["pairs"]} == {"resnet50"}
