"""After any sequence of edits, a kept folder shows what a fresh one would, or stops with advice that gets it there."""

import ast
import shutil
from contextlib import chdir
from functools import cache
from pathlib import Path

import pytest
from support import standins, studies, traces
from support.edits import RESULTS, Edits, copy_inputs, run_until_done
from support.workflow import Command

from aristotelian import AristotelianError
from aristotelian.study.config.load import read_study
from aristotelian.study.dag.graph import Graph
from aristotelian.study.dag.result_nodes import result_nodes
from aristotelian.study.methods import columns

LENGTH, QUICK, ALL = 6, 8, 1000


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    (tmp_path / "kept").mkdir()
    monkeypatch.chdir(tmp_path / "kept")
    monkeypatch.setenv("ARISTOTELIAN_MIRROR", "mirror")
    monkeypatch.setattr("aristotelian.study.dag.status.reading_sd", columns.ask)
    yield tmp_path / "kept"
    shutil.rmtree(tmp_path)


def follow(seed, kinds=(None,) * LENGTH):
    """One edit in three is followed by another before the next run."""
    edits = Edits(seed)
    run_until_done(traces.run)
    for position, kind in enumerate(kinds, start=1):
        edits.make_one(kind)
        if position == len(kinds) or edits.history[-1][0] == "by_deleting" or edits.random.random() > 1 / 3:
            kept, fresh = run_until_done(traces.run)
            assert kept == fresh, f"Stale after {edits.history}"


@pytest.mark.parametrize(
    "seed", [*range(QUICK), *(pytest.param(seed, marks=pytest.mark.edits) for seed in range(QUICK, QUICK + ALL))]
)
def test_keys_and_stored_files_never_give_a_stale_result(seed):
    follow(seed)


@cache
def absolute_imports_only(source, package):
    tree = ast.parse(source)
    return [node.module for node in ast.walk(tree) if isinstance(node, ast.ImportFrom) and not node.level], False


@pytest.mark.parametrize(
    ("kind", "faults"),
    [
        ("raw_file", {"study.dag.raw_data.conflicts": lambda graph: iter(())}),
        ("class_names", {"digests._state": lambda path: f"{path.stat().st_size} {path.stat().st_mtime_ns}"}),
        ("helper", {"study.methods.imports._imports": absolute_imports_only}),
    ],
    ids=["raw files count by name", "digests ignore the inode", "keys miss relative imports"],
)
def test_the_sequences_catch_a_fault_that_is_put_back(kind, faults, monkeypatch):
    """The seed is one whose method imports its helper relatively."""
    for name, fault in faults.items():
        monkeypatch.setattr(f"aristotelian.{name}", fault)
    with pytest.raises(AssertionError, match="Stale after"):
        follow(1, [kind] * 3)


def in_process():
    graph = Graph(read_study(Path("study.yaml")), standins.ROOT)
    result_nodes(graph)
    return {name: studies.render(graph, name)["csv"].read_text() for name in RESULTS}


def with_snakemake():
    targets = [f"results/tiny/{name}.csv" for name in RESULTS]
    words = ("aristotelian", "run", "study.yaml", *targets, "--", "--cores", "1")
    run = Command(Path.cwd(), *words, PYTHONPATH=str(standins.ROOT / "src"))
    if run.failed:
        raise AristotelianError(run.fault())
    return {name: Path(target).read_text() for name, target in zip(RESULTS, targets, strict=True)}


@pytest.mark.faults
@pytest.mark.parametrize(
    ("seed", "kinds"),
    [
        (0, [["raw_file", "by_deleting"], ["by_damaging", "by_pruning"]]),
        (1, [["class_names"], ["helper", "by_damaging"]]),
        (3, [["method", "config"], ["by_deleting", "by_pruning"]]),
    ],
)
def test_real_runs_never_give_a_stale_result(seed, kinds, folder):
    edits = Edits(seed)
    seen = [in_process()]
    assert with_snakemake() == seen[0]
    for number, several in enumerate(kinds):
        for kind in several:
            edits.make_one(kind)
        with chdir(copy_inputs(folder.with_name(f"fresh{number}"))):
            seen.append(in_process())
        assert run_until_done(with_snakemake) == seen[-1], edits.history
    assert seen[-1] != seen[0]
