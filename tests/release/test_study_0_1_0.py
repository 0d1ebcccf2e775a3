"""What release 0.1.0 stored for a study, with its `sd` shards and committed scores, serves as it is."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from support.commands import refused, run
from support.workflow import Command

from aristotelian import read_features
from aristotelian.features.parts import finished_parts
from aristotelian.features.reader import FeatureSet
from aristotelian.protocols.sampling.plan import Plan

WORK = Path("data/studies/old")


@pytest.fixture(autouse=True)
def study(tmp_path, monkeypatch):
    shutil.unpack_archive(Path(__file__).with_name("study-0.1.0.tar.xz"), tmp_path, filter="data")
    monkeypatch.chdir(tmp_path / "study")
    return tmp_path / "study"


def assert_same_tables(released):
    """A later release may add columns."""
    assert list(released.iterdir())
    for path in released.iterdir():
        before, after = (pd.read_csv(each, dtype=str) for each in (path, Path("results/old", path.name)))
        pd.testing.assert_frame_equal(after[list(before)], before, obj=path.name)


def test_every_column_of_every_shard_opens():
    (folder,), (plan,) = WORK.glob("features/breastmnist/toy/all_way-test/*"), WORK.glob("plans/*/all_way-test/*")
    features = FeatureSet(finished_parts(folder, with_sd=True), Plan.load(plan))
    stored = {
        name: table[name] for table in map(pq.read_table, folder.glob("*.parquet")) for name in table.column_names
    }
    assert len(stored) == 9
    for name, column in stored.items():
        assert (features.read(*name.split(".")) == np.stack(column.to_pylist())).all()
    assert len(read_features("study.yaml", "breastmnist", "toy")) > len(column)


def test_its_committed_scores_give_its_tables():
    released = Path(shutil.move("results/old", "released"))
    run("report", "study.yaml")
    assert_same_tables(released)


def test_its_committed_sweep_does_not_match_another_split_of_the_classes():
    Path("study.yaml").write_text(Path("study.yaml").read_text().replace("ways: 2", "ways: 3"))
    assert "sweep.parquet does not match the study: episodic.ways is 3 here, and was 2" in refused(
        "report", "study.yaml"
    )


@pytest.mark.release
def test_a_rerun_needs_no_data_or_weights_and_gives_the_same_scores(study):
    released = Path(shutil.move("results/old", "released"))
    for name in ("raw", "images", "weights"):
        shutil.rmtree(Path("data", name))
    stored = {path: path.read_bytes() for path in WORK.glob("features/**/*.*")}
    jobs = Command(study, "aristotelian", "run", "study.yaml").ran()
    assert jobs["method"] == 4
    assert jobs.keys().isdisjoint({"raw_file", "weights", "image_store", "sampling_plan", "extract"})
    assert {path: path.read_bytes() for path in WORK.glob("features/**/*.*")} == stored
    assert_same_tables(released)
