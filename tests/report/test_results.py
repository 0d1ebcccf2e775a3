import io

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from support import studies

from aristotelian.pipeline.results import result_nodes
from aristotelian.protocols.scores import load_scores
from aristotelian.report.layer_trends import trends
from aristotelian.report.markup import as_markup
from aristotelian.report.metric_bars import bars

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
        assert line.split("|")[5 if cell.shots == 1 else 6].strip() == f"{cell.accuracy:.2f} ± {cell.ci95:.2f}"
    published = table[table["source"] == "published"]
    assert len(published) == 30
    assert published["study"].isna().all()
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


def test_figure_3_averages_over_sizes_before_datasets():
    sweep = pd.DataFrame({"dataset": ["cifar_fs"] * 3 + ["fc100", "digits"], "accuracy": [10, 20, 30, 60, 99]})
    points = trends(sweep.assign(backbone="b", stage=2, depth=1, layer="block1")).set_index("group")
    assert points.loc["episodic", ["mean", "std"]].tolist() == pytest.approx([40, np.std([20, 60], ddof=1)])
    assert points.loc["all_way", "mean"] == 99


def test_figure_4_averages_over_trials_before_datasets():
    scores = pd.DataFrame({"dataset": list("aaab"), "accuracy": [10, 20, 30, 60]})
    (bar,) = bars(scores.assign(backbone="b", metric="cosine", stage=1)).values
    assert bar == pytest.approx([40, np.std([20, 60], ddof=1)])


@pytest.mark.parametrize("name", ["figure3", "figure4"])
def test_a_figure_stays_inside_its_page_and_is_the_same_each_time(name):
    graph = studies.graph_of(
        {"all_way.datasets": ["breastmnist", "retinamnist"], "all_way.backbones": ["toy-vit", "toy-resnet"]}
    )
    first, second = (
        {suffix: path.read_bytes() for suffix, path in studies.render(graph, name).items()} for _ in range(2)
    )
    assert first == second
    assert first["pdf"].startswith(b"%PDF")
    page = np.asarray(Image.open(io.BytesIO(first["png"])).convert("L"))
    assert page.min() == 0
    assert page[[0, -1]].min() == page[:, [0, -1]].min() == 255
