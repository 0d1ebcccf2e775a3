"""Snakemake, DVC and git never disagree about what is up to date. docs/researcher/scaling.md numbers the cases."""

import io
import json
import re
import shutil
import subprocess
import sys

import pandas as pd
import pytest
from support import standins, studies
from support.manual import first_block
from support.workflow import RENDERING, SMALL, STUDY_FILE, Command, Run, configure, tables

pytestmark = pytest.mark.dvc

PIPELINE = "studies/tiny/dvc.yaml"
NEW_K = {"episodic.n_neighbors": 1}


def do(folder, *words, **options):
    done = Command(folder, *words, **options)
    done.ran()
    return done


def repro(folder, **options):
    return Command(folder, "dvc", "repro", PIPELINE, **options)


def snakemake(folder, **options):
    return Run(folder, "--cores", "2", "--configfile", STUDY_FILE, **options)


def computing(run):
    return {rule: count for rule, count in run.ran().items() if rule not in RENDERING}


def commit(folder):
    do(folder, "git", "add", "--all")
    do(folder, "git", "commit", "--message", "Run the study")


def versioned(folder):
    """With the project's own DVC settings, and the pipeline that `make pipelines` writes."""
    (folder / ".dvc").mkdir()
    for name in (".gitignore", ".dvcignore", ".dvc/config", ".dvc/.gitignore", "dvc.yaml", "studies/pipelines.py"):
        shutil.copy(standins.ROOT / name, folder / name)
    do(folder, sys.executable, "studies/pipelines.py")
    do(folder, "git", "init")
    commit(folder)
    return folder


def edit_the_method(folder):
    """So that k is always 1."""
    path = folder / "src/aristotelian/method/paper/votes.py"
    before, after = path.read_text().split("min(k,")
    path.write_text(f"{before}min(1,{after}")


def accuracies(table):
    return pd.read_csv(io.BytesIO(table))["accuracy"].tolist()


@pytest.fixture
def expected(tmp_path, monkeypatch):
    """The scores' tables under a changed config, worked out in this process with no Snakemake and no DVC."""

    def compute(changes):
        studies.enter(tmp_path / "oracle", monkeypatch)
        graph = studies.graph_of(SMALL | changes)
        names = ("sweep", "all_way", "episodic", "table3")
        found = {f"{name}.csv": studies.render(graph, name)["csv"].read_bytes() for name in names}
        monkeypatch.delenv("ARISTOTELIAN_MIRROR")
        return found

    return compute


@pytest.fixture(scope="module")
def first(tmp_path_factory, undisturbed):
    """Snakemake's run, then `dvc repro`, a commit and `dvc push`."""
    root = tmp_path_factory.mktemp("dvc")
    folder = versioned(shutil.copytree(undisturbed, root / "the project"))
    do(folder, "dvc", "remote", "add", "--default", "store", root / "the remote")
    run = repro(folder)
    run.ran()
    commit(folder)
    do(folder, "dvc", "push", PIPELINE)
    return folder, run


@pytest.fixture
def folder(first, tmp_path):
    return shutil.copytree(first[0], tmp_path / "a copy")


def test_1_dvc_after_snakemake_runs_no_job_and_then_no_stage(first, undisturbed):
    folder, run = first
    assert (run.jobs, run.output.count("Running stage")) == ({}, 3)
    assert tables(folder) == tables(undisturbed)
    assert json.loads(do(folder, "dvc", "status", "--json", PIPELINE).output) == {}
    assert "Running stage" not in repro(folder, ARISTOTELIAN_OPTIONS="--cores 1 --workflow-profile slurm").output
    assert not do(folder, "git", "status", "--porcelain").output


def test_2_snakemake_after_dvc_runs_no_job_even_with_everything_on_a_scratch_disk(fresh, mirror, undisturbed):
    scratch = fresh.parent / "scratch"
    (fresh / "data/studies/tiny").mkdir(parents=True)
    for name in ("raw", "images", "studies/tiny/features"):
        (scratch / name).mkdir(parents=True)
        (fresh / "data" / name).symlink_to(scratch / name)
    do(versioned(fresh), "dvc", "cache", "dir", "--local", scratch / "dvc")
    run = repro(fresh, ARISTOTELIAN_OPTIONS="--cores 1 --workflow-profile default", **mirror)
    assert run.ran()["extract"] == 3
    assert set(re.findall(r"Provided cores: (\d+)", run.output)) == {"1"}
    assert tables(fresh) == tables(undisturbed)
    assert not snakemake(fresh).ran()
    shutil.rmtree(scratch / "studies/tiny/features/breastmnist")
    do(fresh, "dvc", "checkout", PIPELINE)
    assert list(scratch.glob("studies/tiny/features/breastmnist/**/*.parquet"))
    assert list(scratch.glob("dvc/files/*/*/*"))
    assert not [path for path in fresh.rglob("*") if path.match("shard*.parquet") or path.suffix in (".npz", ".bin")]
    assert not (fresh / ".dvc/cache").exists()


def test_3_a_fresh_clone_that_pulls_needs_no_download_and_no_backbone(first, tmp_path, expected):
    do(first[0], "git", "clone", ".", clone := tmp_path / "a clone")
    do(clone, "dvc", "pull", PIPELINE)
    assert "Running stage" not in do(clone, "dvc", "repro", PIPELINE).output
    shutil.rmtree(clone / "results")
    assert not computing(repro(clone))
    assert tables(clone) == tables(first[0])
    assert "table3.csv" in do(clone, "aristotelian", "verify", STUDY_FILE).output
    assert computing(repro(configure(clone, NEW_K))) == {"episodic": 1}
    assert tables(clone).items() >= expected(NEW_K).items()
    assert not (clone / "data/raw").exists()


def test_4_a_new_k_and_metric_redo_only_scores_and_show_in_the_metrics_and_plots(folder, expected):
    changes = NEW_K | {"all_way.metrics": ["cosine"]}
    assert computing(repro(configure(folder, changes))) == {"episodic": 1, "all_way": 1}
    assert tables(folder).items() >= expected(changes).items()
    moved = json.loads(do(folder, "dvc", "metrics", "diff", "--json").output.splitlines()[-1])
    scores = pd.read_csv(folder / "results/tiny/episodic.csv").query(
        "shots == 5 and stage == 1 and metric == 'mahalanobis'"
    )
    cell = moved["results/tiny/metrics.json"]["mini_imagenet.5shot"]
    assert cell["old"] != cell["new"] == scores["accuracy"].item()
    assert "episodic.n_neighbors" in do(folder, "dvc", "params", "diff").output
    do(folder, "dvc", "plots", "diff")
    page = (folder / "dvc_plots/index.html").read_text()
    assert "figure3.png" in page
    assert "Every setting of the sweep" in page


def test_5_the_way_back_from_another_image_size_extracts_nothing(folder, expected, undisturbed):
    assert repro(configure(folder, {"image_size": 48})).ran()["extract"] == 3
    assert tables(folder).items() >= expected({"image_size": 48}).items()
    assert not computing(repro(configure(folder)))
    assert tables(folder) == tables(undisturbed)


def test_6_a_new_dataset_or_backbone_runs_only_its_own_jobs(folder, mirror, expected):
    changes = {"all_way.datasets": ["breastmnist", "retinamnist"], "episodic.backbones": ["toy-vit", "toy-resnet"]}
    dataset = {"raw_file": 1, "image_store": 1, "sampling_plan": 2, "sweep": 1, "all_way": 1}
    backbone = {"weights": 1, "episodic": 1}
    both = {"extract": 2 + 1, "selection": 1 + 1, "encoders": 1 + 1}
    assert computing(repro(configure(folder, changes), **mirror)) == dataset | backbone | both
    assert tables(folder).items() >= expected(changes).items()


def test_7_an_old_commit_gets_its_tables_back_with_nothing_extracted(folder, undisturbed):
    assert repro(configure(folder, {"episodic.views": 2})).ran()["extract"] == 1
    do(folder, "aristotelian", "prune", STUDY_FILE, "--yes")
    do(folder, "dvc", "commit", "--force", PIPELINE)
    commit(folder)
    assert tables(folder) != tables(undisturbed)
    do(folder, "git", "checkout", "HEAD~1")
    do(folder, "dvc", "checkout", PIPELINE)
    assert tables(folder) == tables(undisturbed)
    assert not repro(folder).ran()
    assert not computing(snakemake(folder))
    assert tables(folder) == tables(undisturbed)


def test_8_an_edit_to_the_method_never_leaves_a_stale_result(folder, expected, undisturbed):
    edit_the_method(folder)
    assert computing(repro(folder)) == {"sweep": 1, "selection": 2, "encoders": 2, "all_way": 1, "episodic": 1}
    edited, before = (accuracies(tables(each)["episodic.csv"]) for each in (folder, undisturbed))
    assert before != edited == accuracies(expected(NEW_K)["episodic.csv"])
    do(folder, "git", "checkout", "src")
    assert not computing(snakemake(folder))
    assert not repro(folder).ran()
    assert tables(folder) == tables(undisturbed)


@pytest.mark.parametrize("edited", ["config", "code"])
def test_9_an_edit_while_a_job_waits_stops_the_run_and_stores_nothing_wrong(folder, expected, edited):
    shutil.rmtree(folder / "data/studies/tiny/episodic")
    shutil.rmtree(folder / "data/studies/tiny/encoders")
    lock = (folder / "studies/tiny/dvc.lock").read_text()
    run = repro(folder, wait=False)
    run.until(lambda: "encoders" in run.jobs)
    configure(folder, NEW_K) if edited == "config" else edit_the_method(folder)
    assert run.failed
    names = ["tiny.yaml"] if edited == "config" else ["votes.py"]
    assert any(f"{name} was edited during this run" in run.output for name in names)
    assert (folder / "studies/tiny/dvc.lock").read_text() == lock
    assert len(list(folder.glob("data/studies/tiny/episodic/**/*.parquet"))) == (edited == "config")
    assert repro(folder).ran()["episodic"] == 1
    assert accuracies(tables(folder)["episodic.csv"]) == accuracies(expected(NEW_K)["episodic.csv"])


def test_a_comparison_leaves_the_papers_tables_and_a_new_method_is_one_file_and_no_backbone(folder, mirror):
    medical = {"episodic.datasets": [], "comparison.methods": ["knn"]}
    before = tables(folder)["all_way.csv"]
    do(configure(folder, medical), sys.executable, "studies/pipelines.py")
    assert repro(folder, **mirror).ran().keys() >= {"method", "ablations", "alignment"}
    assert tables(folder)["all_way.csv"] == before
    example = first_block("docs/researcher/studies.md", "python")
    (folder / "src/aristotelian/method/builtin/svm.py").write_text(example)
    configure(folder, medical | {"comparison.methods": ["knn", "svm"]})
    assert computing(snakemake(folder)) == {"method": 1}
    assert "svm" in pd.read_csv(folder / "results/tiny/comparison.csv")["method"].tolist()


def test_an_experiment_sets_a_parameter_as_dvc_writes_it(folder, expected):
    run = Command(folder, "dvc", "exp", "run", PIPELINE, "--name", "wide", "-S", f"{STUDY_FILE}:++ridge=1e-6")
    assert computing(run) == {"sweep": 1, "selection": 1, "encoders": 1, "all_way": 1, "episodic": 1}
    assert tables(folder).items() >= expected({"ridge": 1e-6}).items()
    shown = pd.read_csv(io.StringIO(do(folder, "dvc", "exp", "show", "--csv").output), index_col="Experiment")
    assert shown.loc["wide", "ridge"] == 1e-6
    assert 0 < shown.loc["wide", "breastmnist.all_way"] <= 100


def test_the_papers_pipeline_is_valid_beside_the_others_and_is_the_default(tmp_path):
    folder = tmp_path / "the project"
    ignored = shutil.ignore_patterns("dvc.lock")
    for name in ("src", "rules", "workflow_scripts", "studies", "data/splits", "data/published"):
        shutil.copytree(standins.ROOT / name, folder / name, ignore=ignored)
    for name in ("Snakefile", "config.yaml"):
        shutil.copy(standins.ROOT / name, folder)
    assert "studies/laptop/dvc.yaml:report" in do(versioned(folder), "dvc", "stage", "list", "--all").output
    assert "aristotelian run config.yaml features" in Command(folder, "dvc", "repro", "--dry").output


def test_a_folder_from_init_is_ready_for_git_and_dvc(tmp_path):
    (tmp_path / "home").mkdir()
    do(tmp_path / "home", "aristotelian", "init", "tiny")
    folder = configure(tmp_path / "home/tiny", {"all_way.datasets": ["digits"], "episodic": None})
    (folder / STUDY_FILE).replace(folder / "study.yaml")
    for words in (["git", "init"], ["dvc", "init"], ["dvc", "config", "core.analytics", "false"]):
        do(folder, *words, DVC_NO_ANALYTICS="1")
    assert Command(folder, "dvc", "repro").ran()["extract"] == 2
    commit(folder)
    assert "results/tiny/all_way.csv" in do(folder, "git", "ls-files").output
    assert "data/" not in do(folder, "git", "ls-files").output
    assert not Command(folder, "dvc", "repro").ran()
    assert "digits.all_way" in do(folder, "dvc", "metrics", "show", "--md").output


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    """The project's tracked files, committed in a new repository."""
    folder = tmp_path_factory.mktemp("clone") / "the project"
    for name in subprocess.check_output(["git", "ls-files"], cwd=standins.ROOT, text=True).splitlines():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(standins.ROOT / name, folder / name)
    do(folder, "git", "init")
    commit(folder)
    return folder


@pytest.mark.parametrize("number", range(3))
def test_the_manuals_commands_are_short_and_clean_in_a_fresh_clone(clone, number):
    command = first_block("docs/researcher/scaling.md", "sh", after="In a fresh clone").splitlines()[number]
    lines = do(clone, "sh", "-c", command).output.splitlines()
    assert 0 < len(lines) < (150 if "metrics" in command else 50)  # It has a line for each method on each dataset.
    assert max(map(len, lines)) < 400
    assert not [line for line in lines if re.search("fail|error|warn", line, re.IGNORECASE)]
    assert not do(clone, "git", "status", "--porcelain").output


def test_a_fresh_clones_metrics_have_a_figure_for_each_dataset(clone):
    shown = json.loads(do(clone, "dvc", "metrics", "show", "--json").output.splitlines()[-1])[""]["data"]
    table = pd.read_csv(clone / "results/reproduction/episodic.csv").query("stage == 1 and metric == 'mahalanobis'")
    figures = shown["results/reproduction/metrics.json"]["data"]
    assert [figures[f"{row.dataset}.{row.shots}shot"] for row in table.itertuples()] == table["accuracy"].tolist()
