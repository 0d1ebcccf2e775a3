"""The `slurm` profile against a real cluster."""

import re
import shutil
import tempfile
from collections import Counter
from pathlib import Path

import pytest
from support.slurm import cluster
from support.workflow import RENDERING, STUDY_FILE, Command, configure, tables

pytestmark = pytest.mark.slurm

# This cluster keeps no accounts, and can bear being asked often.
OPTIONS = (
    "--workflow-profile slurm --slurm-status-command squeue --slurm-init-seconds-before-status-checks 1 "
    "--seconds-between-status-checks 1"
)
RUN = ("aristotelian", "run", STUDY_FILE)


@pytest.fixture(scope="module")
def slurm():
    # A socket's path must be short.
    with tempfile.TemporaryDirectory() as folder, cluster(Path(folder)) as variables:
        yield variables | {"ARISTOTELIAN_OPTIONS": OPTIONS}


def submitted(folder, slurm):
    """What SLURM itself holds on each job from this folder."""
    lines = Command(folder, "scontrol", "show", "job", "--oneliner", **slurm).output.splitlines()
    return [dict(re.findall(r"(\w+)=(\S*)", line)) for line in lines if f"WorkDir={folder}" in line]


def rule_of(job):
    return re.match(r"rule_(\w+?)(_wildcards|$)", job["Comment"])[1]


def test_a_study_gives_a_local_runs_tables_and_only_extraction_asks_for_a_gpu(fresh, mirror, slurm, undisturbed):
    ran = Command(configure(fresh, {"device": "auto"}), *RUN, **mirror, **slurm).ran()
    assert tables(fresh) == tables(undisturbed)
    jobs = submitted(fresh, slurm)
    assert ran - Counter(map(rule_of, jobs)) == {"raw_file": 4, "weights": 1} | {rule: ran[rule] for rule in RENDERING}
    assert {job["JobState"] for job in jobs} == {"COMPLETED"}
    assert [rule_of(job) for job in jobs if "gpu" in job.get("TresPerJob", "")] == ["extract"] * 3
    assert len({job["MinMemoryNode"] for job in jobs}) > 3
    assert all(re.fullmatch(r"\d\d:\d\d:00", job["TimeLimit"]) for job in jobs)


def test_one_entry_in_a_copy_of_the_profile_covers_the_extraction_of_sd_too(undisturbed, tmp_path, slurm):
    changes = {"device": "auto", "all_way": None, "comparison": {"methods": ["blend"], "validation": False}}
    folder = configure(shutil.copytree(undisturbed, tmp_path / "a copy"), changes)
    own = shutil.copytree(folder / "profiles/slurm", folder / "my profile") / "config.yaml"
    own.write_text(own.read_text() + 'set-resources: {extract: {gpu: 0, gres: "gpu:1"}}\n')
    options = {"ARISTOTELIAN_OPTIONS": OPTIONS.replace("--workflow-profile slurm", "--profile 'my profile'")}
    assert Command(folder, *RUN, "features", **slurm | options).ran() == {"extract": 1}
    (job,) = submitted(folder, slurm)
    assert ("gpu:1" in job["TresPerNode"], "TresPerJob" in job) == (True, False)


@pytest.mark.parametrize("edited", ["config", "code"])
def test_a_queued_job_stores_nothing_after_an_edit(undisturbed, tmp_path, slurm, edited):
    folder = shutil.copytree(undisturbed, tmp_path / "a copy")
    shutil.rmtree(folder / "data/studies/tiny/episodic")
    Command(folder, "scontrol", "update", "PartitionName=main", "State=DOWN", **slurm).ran()
    try:
        run = Command(folder, *RUN, "scores", "--", "--retries", "0", wait=False, **slurm)
        run.until(lambda: submitted(folder, slurm))
        if edited == "config":
            configure(folder, {"episodic.n_neighbors": 1})
        else:
            with (folder / "src/aristotelian/protocols/paper_method.py").open("a") as file:
                file.write("# Edited.\n")
    finally:
        Command(folder, "scontrol", "update", "PartitionName=main", "State=UP", **slurm).ran()
    assert "was edited during this run" in run.fault()
    assert not list(folder.glob("data/studies/tiny/episodic/**/*.parquet"))
    assert Command(folder, *RUN, "scores", "--", "--cores", "1").ran()["episodic"] == 1
