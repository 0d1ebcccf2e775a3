"""Committed scores of a user's own images never pass for those of other images, labels, methods or splits."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from support import standins, studies
from support.commands import refused, run
from support.workflow import STUDY_FILE, configure

from aristotelian.study.committed.entries import Entry
from aristotelian.study.committed.folder import CommittedScores
from aristotelian.study.config.load import read_study
from aristotelian.study.config.scope import Pair
from aristotelian.study.dag.graph import Graph

STUDY = {"all_way": None, "datasets.mine": {"images": "photos"}, "episodic.datasets": ["mine"], "episodic.layer": None}
STUDY |= {"episodic.ways": 3, "episodic.shots": [1], "comparison": {"methods": ["mine.py"], "validation": False}}
METHOD = """
from aristotelian import ConceptDictionary, MethodSpec

def contenders(task):
    yield MethodSpec("mine", [("{}", "mean")], ConceptDictionary(1, "euclidean", lda=False))
"""
SWEEP = Entry("sweep", Pair("mine", "toy-vit"))


def compute():
    studies.render(Graph(read_study(Path(STUDY_FILE)), standins.ROOT), "provenance")


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = configure(tmp_path_factory.mktemp("saved"), STUDY)
    (folder / "studies/mine.py").write_text(METHOD.format("norm"))
    labels = np.arange(54) % 9
    for number, (label, pixels) in enumerate(zip(labels, standins.pictures(labels, 12, 0), strict=True)):
        (folder / f"photos/class{label}").mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(folder / f"photos/class{label}/{number}.png")
    with pytest.MonkeyPatch.context() as monkeypatch:
        studies.enter(folder, monkeypatch)
        compute()
        run("save", STUDY_FILE)
    return folder


@pytest.fixture(autouse=True)
def folder(saved, tmp_path, monkeypatch):
    studies.enter(shutil.copytree(saved, tmp_path / "copy"), monkeypatch)


@pytest.mark.parametrize(
    ("changes", "problem"),
    [
        ({"episodic.ways": 5}, "episodic.ways is 5 here, and was 3"),
        ({"episodic": None, "all_way": {"datasets": "mine", "backbones": "toy-vit"}}, '"unused" here, and was 3'),
    ],
)
def test_a_committed_sweep_does_not_match_another_split_of_the_classes(changes, problem):
    assert not CommittedScores(read_study(Path(STUDY_FILE)), standins.ROOT).problem(SWEEP)
    configure(Path(), STUDY | changes)
    assert problem in CommittedScores(read_study(Path(STUDY_FILE)), standins.ROOT).problem(SWEEP)


def test_report_does_not_replace_the_table_of_corrected_labels():
    Path("photos/class0/0.png").rename("photos/class1/0.png")
    table = studies.render(Graph(read_study(Path(STUDY_FILE)), standins.ROOT), "table3")["csv"]
    fresh = table.read_bytes()
    assert "computed from other images, labels or splits than" in refused("report", STUDY_FILE)
    assert table.read_bytes() == fresh


def test_report_does_not_replace_the_table_of_an_edited_method():
    Path("studies/mine.py").write_text(METHOD.format("block1"))
    compute()
    assert "method-mine.py.parquet differs from the scores that have been computed" in refused("report", STUDY_FILE)


def test_report_needs_neither_the_images_nor_the_method():
    shutil.rmtree("photos")
    Path("studies/mine.py").unlink()
    run("report", STUDY_FILE)
    assert ",mine," in Path("results/tiny/comparison.csv").read_text()
