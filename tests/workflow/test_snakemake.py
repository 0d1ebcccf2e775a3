"""The real Snakefile, run by real Snakemake on the tiny study, in a folder whose path has a space."""

import os
import re
import shutil
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

import pandas as pd
import pytest
import yaml
from support import standins, studies
from support.server import Server

RESULTS = {
    *(f"{name}.csv" for name in ("sweep", "all_way", "episodic")),
    *(f"{name}.{suffix}" for name in ("table3", "table4") for suffix in ("csv", "md", "tex")),
    *(f"{name}.{suffix}" for name in ("figure3", "figure4") for suffix in ("png", "pdf")),
}
REPORT = {"tidy_scores": 3, "table": 2, "figure": 2}
# Fixing one protocol's layer tests that route too, and spares two sweeps.
STUDY = {"episodic.datasets": ["mini_imagenet", "cifar_fs"], "episodic.layer": "block2"}


class Run:
    def __init__(self, folder, *arguments, changes=(), python=sys.executable, **environment):
        (folder / "my study.yaml").write_text(yaml.safe_dump(studies.tiny(STUDY | dict(changes))))
        command = [python, "-m", "snakemake", *arguments, "--cores", "2", "--configfile", "my study.yaml"]
        # The folder's own copy of the package, so that a test can edit the code.
        environment = os.environ | {"PYTHONPATH": str(folder / "src")} | environment
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
        self.failed, self.output = bool(done.returncode), done.stdout + done.stderr
        self.jobs = Counter(re.findall(r"^(?:local)?rule (\w+):", self.output, re.MULTILINE))
        del self.jobs["report"]

    def ran(self):
        assert not self.failed, self.output
        return self.jobs

    def fault(self):
        assert self.failed
        assert "Traceback" not in self.output, self.output
        (message,) = re.findall(r"^Stopped: (.*)", self.output, re.MULTILINE)
        return message


def checkout(folder):
    for name in ("src", "rules", "workflow_scripts", "profiles", "data/splits", "data/published"):
        shutil.copytree(standins.ROOT / name, folder / name)
    for name in ("Snakefile", "config.yaml"):
        shutil.copy(standins.ROOT / name, folder)
    return folder


def results(folder):
    return {path.name: path.read_bytes() for path in (folder / "results/tiny").iterdir()}


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    """A folder in which the study has run from a served mirror, with a Python whose path has a space."""
    root = tmp_path_factory.mktemp("workflow")
    (root / "my python").symlink_to(sys.prefix)
    python = root / "my python" / Path(sys.executable).relative_to(sys.prefix)
    with Server() as server:
        server.files, server.faults = standins.with_sums(studies.mirror_files()), [503]
        run = Run(checkout(root / "first run"), python=python, ARISTOTELIAN_MIRROR=server.url)
    run.ran()
    return root / "first run", run


@pytest.fixture
def folder(first, tmp_path):
    """A copy of that folder without Snakemake's own records, and with modification times in disarray."""
    copy = shutil.copytree(first[0], tmp_path / "a copy", ignore=shutil.ignore_patterns(".snakemake"))
    for age, path in enumerate(
        [*sorted(copy.glob("data/**/*"), key=lambda path: path.name), *copy.glob("results/*/*")]
    ):
        os.utime(path, (time.time() - 10 * age,) * 2)
    return copy


def test_the_study_runs_to_every_result_with_a_log_for_each_job(first):
    folder, run = first
    upstream = {"download": 6, "weights": 1, "image_store": 3, "sampling_plan": 4, "extract": 4, "sweep": 1}
    assert run.jobs == upstream | {"selection": 3, "encoders": 3, "all_way": 1, "episodic": 2} | REPORT
    assert set(results(folder)) == RESULTS
    logs = list(folder.glob("data/studies/tiny/logs/**/*.log"))
    assert len(logs) == run.jobs.total()
    assert all("Done in" in path.read_text() for path in logs)
    assert set(pd.read_csv(folder / "results/tiny/episodic.csv")["dataset"]) == {"mini_imagenet", "cifar_fs"}
    assert not Run(folder).ran()


def test_modification_times_and_missing_raw_data_redo_nothing(folder):
    assert not Run(folder).ran()
    for name in ("raw", "images", "weights"):
        shutil.rmtree(folder / "data" / name)
    assert not Run(folder).ran()


def test_a_new_k_redoes_scores_without_raw_data_and_the_way_back_only_renders(folder):
    before = results(folder)["table3.csv"]
    for name in ("raw", "images", "weights"):
        shutil.rmtree(folder / "data" / name)
    assert Run(folder, "results/tiny/table3.csv", changes={"episodic.n_neighbors": 1}).ran() == {
        "episodic": 1,
        "table": 1,
    }
    assert results(folder)["table3.csv"] != before
    assert Run(folder, "results/tiny/table3.csv").ran() == {"table": 1}
    assert results(folder)["table3.csv"] == before


def test_an_edited_or_deleted_result_is_rendered_again(folder):
    before = results(folder)
    (folder / "results/tiny/table4.md").write_text("100%")
    (folder / "results/tiny/sweep.csv").unlink()
    assert Run(folder).ran() == {"table": 1, "tidy_scores": 1}
    assert results(folder) == before


def test_a_fresh_clone_recomputes_a_committed_result(first, folder):
    shutil.rmtree(folder / "data/studies")
    assert Run(folder, "--dry-run").ran().keys() == first[1].jobs.keys() - {
        "download",
        "weights",
        "image_store",
    }


def test_an_edit_to_the_method_redoes_all_that_follows_the_features(folder):
    with (folder / "src/aristotelian/method/distances.py").open("a") as file:
        file.write("# Edited.\n")
    scoring = {"sweep": 1, "selection": 1, "encoders": 3, "all_way": 1, "episodic": 2}
    assert Run(folder, "--dry-run").ran() == scoring | REPORT


def test_a_config_fault_stops_the_run_before_any_job(tmp_path):
    run = Run(checkout(tmp_path), changes={"episodic.layer": "block9"})
    assert run.fault().startswith("Unknown toy-vit layer 'block9'")
    assert not run.jobs
    assert sorted(path.name for path in (tmp_path / "data").iterdir()) == ["published", "splits"]


def test_a_failed_job_ends_the_run_with_one_message_and_no_half_written_file(tmp_path, server):
    name = "mini_imagenet/mini-imagenet-cache-test.pkl"
    server.files = {name: b"<html>"}
    run = Run(checkout(tmp_path), f"data/raw/{name}", ARISTOTELIAN_MIRROR=server.url)
    assert "gave the wrong bytes" in run.fault()
    assert not list(tmp_path.glob("data/raw/*/*"))


def test_a_result_that_the_study_cannot_have_is_explained(tmp_path):
    run = Run(checkout(tmp_path), "results/tiny/table4.csv", changes={"episodic.datasets": ["mini_imagenet"]})
    assert "no episodic scores for table4" in run.fault()


def test_building_the_dag_loads_no_torch(tmp_path):
    run = Run(checkout(tmp_path), "--dry-run", PYTHONPROFILEIMPORTTIME="1")
    imported = set(re.findall(r"\| +(\w+)$", run.output, re.MULTILINE))
    assert run.ran()
    assert "aristotelian" in imported
    assert imported.isdisjoint({"torch", "medmnist", "sklearn", "matplotlib"})
