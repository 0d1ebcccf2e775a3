"""Other bytes under a raw file's name stop a study until what was made from the earlier ones is pruned."""

import shutil
from pathlib import Path

import pandas as pd
import pytest
import yaml
from support import standins, studies
from support.edits import RAW, prune, raw_files

from aristotelian import AristotelianError
from aristotelian.cli import main
from aristotelian.study.dag.raw_data import check_raw_data

CHANGES = {"episodic": None, "all_way.datasets": ["breastmnist", "retinamnist"]}


@pytest.fixture
def graph(tmp_path, monkeypatch):
    studies.enter(tmp_path, monkeypatch)
    Path("study.yaml").write_text(yaml.safe_dump(studies.tiny(CHANGES)))
    graph = studies.graph_of(CHANGES)
    studies.render(graph, "all_way")
    return graph


def flip_the_test_labels():
    standins.write_files(Path("mirror"), standins.with_sums(studies.mirror_files() | {RAW: raw_files()[1]}))
    shutil.rmtree("data/raw")


def keyed(graph):
    return [node for node in graph.nodes.values() if "dataset" in node.wildcards]


def accuracies(graph):
    return pd.read_csv(studies.render(graph, "all_way")["csv"]).groupby("dataset")["accuracy"].mean()


@pytest.mark.parametrize("downloaded", [True, False])
def test_flipped_labels_stop_every_command_and_pruning_redoes_that_dataset_alone(graph, downloaded):
    before = accuracies(graph)
    flip_the_test_labels()
    if downloaded:
        studies.make(graph, f"data/raw/{RAW}")
    for words in (["plan"], ["save"], ["verify"], ["features", "breastmnist", "toy-vit"]):
        with pytest.raises(SystemExit, match=f"other bytes of data/raw/{RAW}.*aristotelian prune study.yaml"):
            main([words[0], "study.yaml", *words[1:]])
    prune()
    assert {node.wildcards["dataset"] for node in keyed(graph) if not Path(node.path).exists()} == {"breastmnist"}
    assert accuracies(graph).tolist() == pytest.approx([100 - before["breastmnist"], before["retinamnist"]], abs=0.01)
    check_raw_data(graph, "study.yaml")


@pytest.mark.parametrize(
    "rule", ["image_store", "sampling_plan", "extract", "sweep", "selection", "encoders", "all_way"]
)
def test_any_one_file_that_is_left_from_the_earlier_data_is_noticed(graph, rule):
    flip_the_test_labels()
    shutil.rmtree("data/studies/tiny/stamps")
    for node in keyed(graph):
        if node.rule != rule:
            shutil.rmtree(Path(node.path).parent, ignore_errors=True)
    with pytest.raises(AristotelianError, match="other bytes"):
        check_raw_data(graph, "study.yaml")


def test_with_no_raw_file_or_mirror_the_stored_files_need_only_agree(graph, monkeypatch):
    flip_the_test_labels()
    store = graph.store("breastmnist")
    with monkeypatch.context() as offline:
        offline.delenv("ARISTOTELIAN_MIRROR")
        check_raw_data(graph, "study.yaml")
    shutil.rmtree(Path(store.path).parent)
    studies.make(graph, store)
    shutil.rmtree("data/raw")
    monkeypatch.delenv("ARISTOTELIAN_MIRROR")
    with pytest.raises(AristotelianError, match=f"than {store.path} was"):
        check_raw_data(graph, "study.yaml")
