import json
import shutil
import subprocess
from contextlib import nullcontext
from pathlib import Path

import pandas as pd
import pytest
from support import studies
from support.workflow import SMALL, STUDY_FILE, configure, environment_of

from aristotelian import cli


@pytest.fixture(scope="module")
def rerun(tmp_path_factory):
    folder = configure(tmp_path_factory.mktemp("verify"))
    with pytest.MonkeyPatch.context() as monkeypatch:
        studies.enter(folder, monkeypatch)
        graph = studies.graph_of(SMALL)
        for name in ("sweep", "all_way", "episodic", "table3", "claims", "provenance"):
            studies.render(graph, name)
    return folder


@pytest.fixture(autouse=True)
def workspace(rerun, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(rerun, tmp_path / "rerun"))
    shutil.copytree("results/tiny", "theirs")


def verify(*options):
    cli.main(["verify", STUDY_FILE, "--against", "theirs", *options])


def alter(name, column, change):
    table = pd.read_csv(f"theirs/{name}.csv", dtype=str, keep_default_na=False)
    table.loc[0, column] = str(change(table.loc[0, column]))
    table.to_csv(f"theirs/{name}.csv", index=False)


def test_equal_results_pass_and_what_was_not_rerun_is_listed(capsys):
    verify()
    printed = capsys.readouterr().out
    assert printed.count("all agree") == 5
    assert "not compared: table1.csv, table2.csv" in printed
    assert "are the same" in printed


@pytest.mark.parametrize(
    ("name", "gap", "options", "passes"),
    [
        ("table3", 0.5, (), True),
        ("table3", -0.51, (), False),
        ("table3", 0.9, ("--tolerance", "1"), True),
        ("episodic", 0.01, ("--tolerance", "0"), False),
        ("sweep", 5, (), True),  # One of 20 images.
        ("sweep", 10, (), False),
        ("sweep", 5, ("--tolerance", "0"), False),
    ],
)
def test_a_score_passes_within_the_tolerance_and_no_further(name, gap, options, passes, capsys):
    alter(name, "accuracy", lambda value: round(float(value) + gap, 2))
    if passes:
        verify(*options)
    else:
        with pytest.raises(SystemExit, match=f"differs in {name}.csv"):
            verify(*options)
    assert f"the largest gap is {abs(gap):.2f} points" in capsys.readouterr().out


def test_another_layer_data_copy_and_precision_are_each_named(capsys):
    alter("all_way", "layer", lambda _: "block9")
    record = json.loads(Path("theirs/provenance.json").read_text())
    record["data_sha256"]["medmnist/breastmnist.npz"] = ["abc"]
    record["backbones"]["toy-vit"]["precision"] = ["bf16"]
    Path("theirs/provenance.json").write_text(json.dumps(record))
    with pytest.raises(SystemExit, match=r"differs in all_way\.csv"):
        verify()
    said = [line for line in capsys.readouterr().out.splitlines() if line.startswith("Another")]
    assert [line.split(":")[0] for line in said] == [
        "Another copy of the data",
        "Another precision",
        "Another chosen layer",
    ]
    assert "toy-vit on breastmnist, stage 1" in said[2]


@pytest.mark.parametrize(
    ("name", "column", "value"), [("claims", "verdict", "other"), ("episodic", "dataset", "fc100")]
)
def test_another_verdict_or_a_missing_row_fails(name, column, value):
    alter(name, column, lambda _: value)
    with pytest.raises(SystemExit, match=f"differs in {name}.csv"):
        verify()


@pytest.mark.parametrize(("copy", "gap", "passes"), [("same", 2, False), ("other", 2, True), ("other", 60, False)])
def test_on_another_copy_of_the_data_a_score_may_differ_by_its_interval(copy, gap, passes):
    alter("table3", "accuracy", lambda value: float(value) + gap)
    record = json.loads(Path("theirs/provenance.json").read_text())
    if copy == "other":
        record["data_sha256"]["mini_imagenet/mini-imagenet-cache-test.pkl"] = ["abc"]
    Path("theirs/provenance.json").write_text(json.dumps(record))
    with nullcontext() if passes else pytest.raises(SystemExit, match=r"differs in table3\.csv"):
        verify()


def test_results_that_only_came_with_the_clone_are_not_compared_with_themselves():
    shutil.rmtree("data/studies/tiny/stamps")
    with pytest.raises(SystemExit, match="Make them first: aristotelian run"):
        verify()


def test_the_last_commit_is_the_default_reference():
    with pytest.raises(SystemExit, match="git has no committed"):
        cli.main(["verify", STUDY_FILE])
    alter("table3", "accuracy", lambda _: 0)
    script = """mv results/tiny ours; mv theirs results/tiny; git init; git add results; git commit -m Results
        cp ours/* results/tiny"""
    subprocess.run(["sh", "-ec", script], env=environment_of(Path.cwd()), check=True)
    with pytest.raises(SystemExit, match=r"differs in table3\.csv\.$"):
        cli.main(["verify", STUDY_FILE])
