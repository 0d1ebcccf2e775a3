"""The real Snakefile, run by real Snakemake on the tiny study, in a folder whose path has a space."""

import os
import re
import shutil
import sys
import time
import zipfile
from pathlib import Path

import pandas as pd
import pytest
import yaml
from support import standins, studies
from support.edits import RAW, raw_files
from support.pictures import write_classes
from support.server import Server
from support.workflow import Command, Run, checkout

RESULTS = {
    *(f"{name}.csv" for name in ("sweep", "all_way", "episodic", "claims")),
    *(f"table{number}.{suffix}" for number in range(1, 5) for suffix in ("csv", "md", "tex")),
    *(f"figure{number}.{suffix}" for number in (*range(1, 8), 14) for suffix in ("png", "pdf")),
    *("metrics.json", "provenance.json", "report.html"),
}
REPORT = {"csv": 4, "table": 4, "figure": 8, "metrics": 1, "provenance": 1, "page": 1}
# Fixing one protocol's layer tests that route too, and spares two sweeps.
STUDY = {"episodic.datasets": ["mini_imagenet", "cifar_fs"], "episodic.layer": "block2"}

# Imported by each Python of a run. Apple silicon cannot start the x86 solver of Snakemake's default scheduler.
APPLE_SILICON = """
import sys

def refuse_solver(event, arguments):
    if event == "subprocess.Popen" and str(arguments[0]).endswith("/cbc"):
        raise OSError(86, "Bad CPU type in executable")

sys.addaudithook(refuse_solver)
"""

COUNT_IMPORTS = """
import sys

def announce(event, arguments):
    if event == "import" and arguments[0] == "matplotlib":
        print("Importing matplotlib", file=sys.stderr, flush=True)

sys.addaudithook(announce)
"""

WITH_PROCESSES = """
import multiprocessing

from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import SVC

from aristotelian import MethodSpec

def double(number):
    return 2 * number

def contenders(task):
    with multiprocessing.Pool(1) as pool:
        strength = pool.apply_async(double, [1]).get(timeout=60)
    yield MethodSpec("mine", [("norm", "mean")], OneVsRestClassifier(SVC(C=strength), n_jobs=2))
"""


READING_A_FILE = """
from pathlib import Path
from aristotelian import ConceptDictionary, MethodSpec

def contenders(task):
    yield MethodSpec("mine", [(Path("layer.txt").read_text(), "cls")], ConceptDictionary(1, "euclidean", lda=False))
"""
TABLE = "results/tiny/comparison.csv"


def run_study(folder, *arguments, changes=(), **options):
    return Run(folder, *arguments, "--cores", "2", config=studies.tiny(STUDY | dict(changes)), **options)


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
        run = run_study(checkout(root / "first run"), python=python, ARISTOTELIAN_MIRROR=server.url)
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


def test_the_study_runs_to_every_result_with_a_log_and_a_benchmark_for_each_job(first):
    folder, run = first
    upstream = {"raw_file": 6, "weights": 1, "image_store": 3, "sampling_plan": 4, "extract": 4, "sweep": 1}
    assert run.jobs == upstream | {"selection": 3, "encoders": 3, "all_way": 1, "episodic": 2} | REPORT
    assert set(results(folder)) == RESULTS
    logs = list(folder.glob("data/studies/tiny/logs/**/*.log"))
    assert len(logs) == len(list(folder.glob("data/studies/tiny/benchmarks/**/*.tsv"))) == run.jobs.total()
    assert all("Done in" in path.read_text() for path in logs)
    assert set(pd.read_csv(folder / "results/tiny/episodic.csv")["dataset"]) == {"mini_imagenet", "cifar_fs"}
    assert not run_study(folder).ran()


def test_a_run_starts_with_its_forecast_and_gets_the_weights_first(first):
    before, _, after = first[1].output.partition("localrule ")
    assert re.search(r"Forward passes: \d.*Device: +cpu in fp32", before, re.DOTALL)
    assert after.index("(Rule: weights)") < after.index("localrule raw_file:")


def test_brief_output_shows_the_steps_and_ends_with_the_headline(folder):
    for name in ("table3.csv", "report.html"):
        (folder / "results/tiny" / name).unlink()
    run = Command(folder, "aristotelian", "run", "my study.yaml", ARISTOTELIAN_OUTPUT="brief")
    assert not run.ran()
    assert re.search(r"table: 1 of 1 done\. In all, 1 of 3 jobs, and about \d+ seconds left\.", run.output)
    table = pd.read_csv(folder / "results/tiny/all_way.csv").query("stage == 2 and metric == 'euclidean'")
    assert float(re.search(r"breastmnist.all_way: ([\d.]+)%", run.output)[1]) == pytest.approx(
        table["accuracy"].mean(), abs=0.06
    )
    assert run.output.strip().endswith("Start with report.html.")
    assert "localrule table:" in max((folder / ".snakemake/log").iterdir()).read_text()


@pytest.mark.habits
def test_jobs_are_forked_from_one_process_that_has_imported_their_libraries(folder, tmp_path):
    (tmp_path / "site").mkdir()
    (tmp_path / "site/sitecustomize.py").write_text(COUNT_IMPORTS)
    variables = {"PYTHONPATH": os.pathsep.join([str(folder / "src"), str(tmp_path / "site")])}
    before = results(folder)
    for fork, imports in (("1", 1), ("0", 3)):
        figures = [f"results/tiny/figure{number}.png" for number in (1, 2, 3)]
        for figure in figures:
            (folder / figure).unlink()
        run = run_study(folder, *figures, ARISTOTELIAN_FORK=fork, **variables)
        assert run.ran() == {"figure": 3}
        assert run.output.count("Importing matplotlib") == imports
        assert results(folder) == before


@pytest.mark.habits
def test_a_users_method_may_start_processes_of_its_own(folder):
    (folder / "mine.py").write_text(WITH_PROCESSES)
    changes = {"comparison": {"methods": ["mine.py"], "validation": False}, "episodic": None}
    assert run_study(folder, "results/tiny/comparison.csv", changes=changes).ran()["method"] == 1


@pytest.mark.habits
def test_scripts_in_the_working_folder_hide_no_library(folder):
    for name in ("profile", "selectors", "torch"):
        (folder / f"{name}.py").write_text("raise SystemExit('A script in the working folder was run.')")
    shutil.rmtree(folder / "data/studies/tiny/features/breastmnist")
    ours = {"PYTHONPATH": str(standins.ROOT / "src")}  # Snakemake itself puts the workflow's folder on the path.
    assert Command(folder, "aristotelian", "run", "my study.yaml", "features", **ours).ran() == {"extract": 2}


def test_brief_output_shows_a_failures_cause_and_log(folder):
    shutil.rmtree(folder / "data/studies/tiny/episodic")
    for path in folder.glob("data/studies/tiny/features/mini_imagenet/**/shard*.parquet"):
        path.write_text("Not features")
    run = run_study(folder, "results/tiny/table3.csv", "--logger", "aristotelian")
    assert "damaged" in run.fault()
    assert re.search(r"log: data/studies/tiny/logs/episodic/", run.output)


def test_a_stale_result_is_rendered_even_while_a_job_before_it_reruns(folder):
    (folder / "results/tiny/all_way.csv").write_text("100%")
    run = run_study(folder, "results/tiny/all_way.csv", "--dry-run", "-R", "all_way")
    assert run.ran() == {"all_way": 1, "csv": 1}


def test_a_forced_job_gets_its_missing_inputs_back(folder):
    shutil.rmtree(folder / "data/studies/tiny/encoders/breastmnist")
    assert run_study(folder, "scores", "--dry-run", "-R", "all_way").ran() == {"encoders": 1, "all_way": 1}


def test_results_that_the_study_no_longer_has_are_removed_unless_they_were_edited(folder):
    (folder / "results/tiny/table4.tex").write_text("My own caption")
    run = run_study(folder, "results/tiny/table2.csv", changes={"episodic.datasets": ["mini_imagenet"]})
    assert RESULTS - set(results(folder)) == {"table4.csv", "table4.md"}
    assert "table4.tex is not a result of the current config" in run.output


def test_a_stale_lock_can_be_lifted_as_the_manual_says(folder):
    assert "Unlocked" in Run(folder, "--unlock", config=studies.tiny(STUDY)).output


def test_modification_times_and_missing_raw_data_redo_nothing(folder):
    assert not run_study(folder).ran()
    for name in ("raw", "images", "weights"):
        shutil.rmtree(folder / "data" / name)
    assert not run_study(folder).ran()


@pytest.mark.habits
def test_a_new_k_redoes_scores_without_raw_data_and_the_way_back_only_renders(folder):
    before = results(folder)["table3.csv"]
    for name in ("raw", "images", "weights"):
        shutil.rmtree(folder / "data" / name)
    assert run_study(folder, "results/tiny/table3.csv", changes={"episodic.n_neighbors": 1}).ran() == {
        "episodic": 1,
        "table": 1,
    }
    assert results(folder)["table3.csv"] != before
    assert run_study(folder, "results/tiny/table3.csv").ran() == {"table": 1}
    assert results(folder)["table3.csv"] == before


def test_an_edited_or_deleted_result_is_rendered_again(folder):
    before = results(folder)
    (folder / "results/tiny/table4.md").write_text("100%")
    (folder / "results/tiny/sweep.csv").unlink()
    assert run_study(folder).ran() == {"table": 1, "csv": 1, "page": 1}
    assert results(folder) == before


@pytest.mark.habits
def test_a_damaged_or_deleted_score_is_made_again_by_the_plain_command(folder):
    before, (sweep,) = results(folder), folder.glob("data/studies/tiny/sweeps/**/*.parquet")
    (trials,) = folder.glob("data/studies/tiny/all_way/**/*.parquet")
    trials.write_bytes(trials.read_bytes()[:-99])
    sweep.unlink()
    jobs = run_study(folder, "results/tiny/all_way.csv", "results/tiny/sweep.csv").ran()
    assert jobs == {"sweep": 1, "all_way": 1, "csv": 2}
    assert results(folder) == before
    assert not run_study(folder, "--dry-run").ran()


@pytest.mark.habits
def test_a_forced_method_shows_its_new_numbers_even_if_the_forced_run_stops_at_its_scores(folder):
    (folder / "mine.py").write_text(READING_A_FILE)
    changes, tables = {"comparison": {"methods": ["mine.py"], "validation": False}, "episodic": None}, []
    for layer, words in {"norm": [], "block1": ["-R", "method"]}.items():
        (folder / "layer.txt").write_text(layer)
        assert run_study(folder, TABLE, *words, changes=changes).ran() == {"method": 1, "table": 1}
        tables.append((folder / TABLE).read_text())
    assert tables[0] != tables[1]
    (folder / "layer.txt").write_text("norm")
    (scores,) = folder.glob("data/studies/tiny/methods/**/*.parquet")
    assert run_study(folder, scores.relative_to(folder), "--force", changes=changes).ran() == {"method": 1}
    assert run_study(folder, TABLE, changes=changes).ran() == {"table": 1}
    assert (folder / TABLE).read_text() == tables[0]


@pytest.mark.habits
def test_a_forced_extraction_embeds_every_image_again_and_outdates_all_that_follows(folder):
    shards = list(folder.glob("data/studies/tiny/features/breastmnist/**/shard*.parquet"))
    for path in shards:
        os.link(path, folder / f"before-{path.parent.parent.name}")
    parts = [path.parent.relative_to(folder) for path in shards]
    run = run_study(folder, *parts, "-R", "extract", changes={"episodic": None})
    assert run.ran() == {"extract": 2}
    assert {path.stat().st_nlink for path in shards} == {1}
    assert f"Forward passes: {sum(len(pd.read_parquet(path)) for path in shards)}\n" in run.output
    assert run_study(folder, "scores", "--dry-run").ran() == {"sweep": 1, "selection": 1, "encoders": 1, "all_way": 1}


@pytest.mark.habits
def test_a_forced_run_that_fails_leaves_none_of_the_old_features_and_scores(folder):
    for path in folder.glob("data/images/*/*/pixels.bin"):
        path.write_bytes(b"Not pixels")
    assert "is damaged" in run_study(folder, "scores", "-R", "extract").fault()
    assert not list(folder.glob("data/studies/tiny/*/*/toy-vit/**/*.parquet"))


def test_a_store_whose_pixels_were_deleted_is_made_again_from_its_raw_files(folder):
    (pixels,) = folder.glob("data/images/breastmnist/*/pixels.bin")
    pixels.unlink()
    for name in ("raw", "studies/tiny/features/breastmnist"):
        shutil.rmtree(folder / "data" / name)
    assert run_study(folder, "features", "--dry-run").ran() == {"raw_file": 1, "image_store": 1, "extract": 2}


def test_a_dry_run_writes_nothing(folder):
    (folder / "results/tiny/table3.csv").write_text("100%")
    shutil.rmtree(folder / "data/studies/tiny/sweeps")
    write_classes(folder / "photos", {"a": "digit", "b": "china"}, 3)
    changes = {"datasets.mine": {"images": "photos"}, "all_way.datasets": ["breastmnist", "mine"]}
    (folder / "mine.yaml").write_text(yaml.safe_dump(studies.tiny(STUDY | changes)))

    def files():
        paths = [path for path in folder.rglob("*") if {".snakemake", "__pycache__"}.isdisjoint(path.parts)]
        return {path: path.is_file() and path.stat().st_mtime_ns for path in paths}

    before = files()
    assert (
        Command(folder, "aristotelian", "run", "mine.yaml", "--", "--dry-run", "--no-hooks", "-R", "extract").ran()[
            "table"
        ]
        == 4
    )
    assert files() == before


@pytest.mark.habits
def test_a_raw_file_that_is_dated_ahead_does_not_fail_the_run(folder):
    (store,) = (path.relative_to(folder) for path in folder.glob("data/images/breastmnist/*/index.parquet"))
    shutil.rmtree(folder / store.parent)
    os.utime(folder / "data/raw" / RAW, (time.time() + 3 * 3600,) * 2)
    assert run_study(folder, store).ran() == {"image_store": 1}


@pytest.mark.habits
def test_snakemakes_report_holds_the_tables_and_figures_with_captions(folder):
    run_study(folder, "--report", "run.zip").ran()
    with zipfile.ZipFile(folder / "run.zip") as archive:
        names = {Path(name).name for name in archive.namelist()}
        page = archive.read("run/report.html").decode()
    assert names >= {name for name in RESULTS if name.endswith((".md", ".csv", ".png"))}
    assert "Accuracy by layer, from the study" in page


@pytest.mark.habits
def test_a_dry_run_with_the_slurm_profile_shows_the_gpu_of_every_extraction(tmp_path):
    changes = {"device": "auto", "comparison": {"methods": ["blend"], "validation": False}}
    run = run_study(checkout(tmp_path), "--dry-run", "--workflow-profile", "slurm", changes=changes)
    jobs = re.findall(r"^rule (\w+):\n(?: .*\n)*? +resources: .*\bgpu=1", run.output, re.MULTILINE)
    assert jobs == ["extract"] * run.ran()["extract"] == ["extract"] * run.output.count("part=part1of1-sd")


def test_a_fresh_clone_recomputes_a_committed_result(first, folder):
    shutil.rmtree(folder / "data/studies")
    assert run_study(folder, "--dry-run", "--no-hooks").ran().keys() == first[1].jobs.keys() - {
        "raw_file",
        "weights",
        "image_store",
    }


def test_an_edit_to_the_method_redoes_all_that_follows_the_features(folder):
    with (folder / "src/aristotelian/method/paper/pairs.py").open("a") as file:
        file.write("# Edited.\n")
    scoring = {"sweep": 1, "selection": 3, "encoders": 3, "all_way": 1, "episodic": 2}
    assert run_study(folder, "--dry-run").ran() == scoring | REPORT


@pytest.mark.habits
def test_a_piece_runs_from_the_committed_choices_and_agrees_with_the_committed_scores(folder):
    (folder / "study.yaml").write_text(yaml.safe_dump(studies.tiny(STUDY)))

    def aristotelian(name, *words):
        return Command(folder, "aristotelian", name, "study.yaml", *words)

    aristotelian("save").ran()
    for name in ("sweeps", "selections", "encoders", "all_way"):
        shutil.rmtree(folder / "data/studies/tiny" / name)
    piece = aristotelian("run", "breastmnist/all_way", "--committed-choices")
    assert piece.ran() == {"selection": 1, "encoders": 1, "all_way": 1}
    verified = aristotelian("verify", "--tolerance", "0")
    verified.ran()
    assert re.search("breastmnist/toy-vit/all_way: .* all agree", verified.output)
    assert run_study(folder, "scores", "--dry-run").ran() == {"sweep": 1, "selection": 1, "encoders": 1, "all_way": 1}


@pytest.mark.parametrize("profile", ["default", "gpu"])
def test_jobs_are_scheduled_without_the_solver_that_apple_silicon_cannot_start(tmp_path, mirror, profile):
    (checkout(tmp_path) / "src/sitecustomize.py").write_text(APPLE_SILICON)
    raw = [f"data/raw/mini_imagenet/mini-imagenet-cache-{split}.pkl" for split in ("test", "validation")]
    assert run_study(tmp_path, *raw, "--workflow-profile", profile, **mirror).ran() == {"raw_file": 2}


def test_changed_raw_data_stops_a_run_that_has_nothing_to_do_but_not_a_download_or_unlock(folder):
    (folder / "data/raw/medmnist/breastmnist.npz").write_bytes(b"Other bytes")
    assert re.search(
        "other bytes of data/raw/medmnist/breastmnist.npz.*prune 'my study.yaml'", run_study(folder).fault()
    )
    shutil.rmtree(folder / "data/weights")
    assert run_study(folder, "download").ran() == {"weights": 1}
    assert "Unlocked" in run_study(folder, "--unlock").output


def test_a_run_that_downloads_other_bytes_than_before_ends_with_an_error(folder, server):
    (store,) = (path.relative_to(folder).as_posix() for path in folder.glob("data/images/breastmnist/*/index.parquet"))
    server.files = standins.with_sums({RAW: raw_files()[1]})
    for name in ("data/raw/medmnist", "data/images/breastmnist"):
        shutil.rmtree(folder / name)
    run = run_study(folder, store, ARISTOTELIAN_MIRROR=server.url)
    assert f"other bytes of data/raw/{RAW}" in run.fault()
    assert run.jobs == {"raw_file": 1, "image_store": 1}


def test_an_edit_to_a_users_method_during_a_run_is_named(tmp_path, server):
    name = "mini_imagenet/mini-imagenet-cache-test.pkl"
    (checkout(tmp_path) / "mine.py").write_text("import helper\n\ndef contenders(task):\n    yield from ()\n")
    (tmp_path / "helper.py").write_text("K = 1")

    def edit(path, headers):
        (tmp_path / "helper.py").write_text("K = 3")

    server.files, server.policy = standins.with_sums(studies.mirror_files()), edit
    changes = {"comparison": {"methods": ["mine.py"], "validation": False}}
    run = run_study(tmp_path, f"data/raw/{name}", changes=changes, ARISTOTELIAN_MIRROR=server.url)
    assert "helper.py was edited during this run" in run.fault()


def test_snakemake_takes_a_files_values_as_they_were_typed_and_refuses_a_doubtful_one_of_the_command_line(tmp_path):
    study = "all_way: {datasets: [digits], backbones: [resnet18]}\nname: 1.10\nseed: 042\n"
    (checkout(tmp_path) / "a.yaml").write_text(study)
    as_typed, same, doubtful = (
        Run(tmp_path, "features", "--dry-run", "--no-hooks", "--configfile", "a.yaml", *words)
        for words in ([], ["--config", "seed=42"], ["--config", "name=2.10"])
    )
    plans = [set(re.findall(r"data/studies/1\.10/plans/\S+safetensors", run.output)) for run in (as_typed, same)]
    assert plans[0] == plans[1] != set()
    assert "has read name as the number 2.1" in doubtful.fault()


def test_another_directory_uses_its_own_config_or_else_the_workflows(tmp_path):
    words = ("results/table3.csv", "--dry-run", "--no-hooks", "--directory", str(tmp_path / "scratch"))
    project = checkout(tmp_path / "project")
    assert Run(project, *words).ran()["episodic"] == 2
    (tmp_path / "scratch/config.yaml").write_text("name: 2026-27-12\n")
    assert Run(project, *words).fault().startswith("config.yaml, line 1")


def test_a_config_fault_stops_the_run_before_any_job(tmp_path):
    run = run_study(checkout(tmp_path), changes={"episodic.layer": "block9"})
    assert run.fault().startswith("Unknown toy-vit layer 'block9'")
    assert not run.jobs
    assert sorted(path.name for path in (tmp_path / "data").iterdir()) == ["published", "splits"]


def test_a_failed_job_ends_the_run_with_one_message_and_no_half_written_file(tmp_path, server):
    name = "mini_imagenet/mini-imagenet-cache-test.pkl"
    server.files = {name: b"<html>"}
    run = run_study(checkout(tmp_path), f"data/raw/{name}", ARISTOTELIAN_MIRROR=server.url)
    assert "gave the wrong bytes" in run.fault()
    assert not list(tmp_path.glob("data/raw/*/*"))


def test_a_result_that_the_study_cannot_have_is_explained(tmp_path):
    run = run_study(checkout(tmp_path), "results/tiny/table4.csv", changes={"episodic.datasets": ["mini_imagenet"]})
    assert "no episodic scores for table4" in run.fault()


def test_the_papers_dag_reaches_every_table_and_figure_and_loads_no_torch(tmp_path):
    run = Run(checkout(tmp_path), "--dry-run", "--no-hooks", "--cores", "8", PYTHONPROFILEIMPORTTIME="1")
    imported = set(re.findall(r"\| +(\w+)$", run.output, re.MULTILINE))
    assert (run.ran()["table"], run.jobs["figure"], run.jobs["sweep"]) == (4 + 2, 15 + 1, 16 * 11)
    assert "aristotelian" in imported
    assert imported.isdisjoint({"torch", "medmnist", "sklearn", "matplotlib"})


def test_the_papers_table_3_needs_only_vit_large_and_the_two_imagenet_subsets(tmp_path):
    run = Run(checkout(tmp_path), "--dry-run", "--cores", "8", "results/table3.csv")
    assert run.ran()["episodic"] == 2
    assert set(re.findall(r"backbone=([\w-]+)", run.output)) == {"vit-large-augreg"}
    assert set(re.findall(r"(?:dataset|source)=(\w+)", run.output)) == {"mini_imagenet", "tiered_imagenet"}
    assert re.search(r"dry-run.*Downloads: .*passes: 240,\d+\n.*Disk: .*Memory: .*Time: ", run.output, re.DOTALL)
    assert run.output.count("Forward passes:") == 1
