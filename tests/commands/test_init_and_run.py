import os
import runpy
from pathlib import Path

import pytest
import yaml
from snakemake.cli import parse_args
from support.standins import ROOT

from aristotelian import cli
from aristotelian.study.config.load import read_study
from aristotelian.study.jobs.lock import hold


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def launched(monkeypatch):
    commands = []
    monkeypatch.setattr(os, "environ", dict(os.environ))
    monkeypatch.setattr("snakemake.cli.main", commands.append)
    monkeypatch.setattr("aristotelian.commands.study.run._make_shared_files", lambda *_: None)
    return commands


@pytest.mark.parametrize(
    ("folder", "name"), [("My Study: 2", "My-Study-2"), ("no", "no"), ("研究", "研究"), ("!", "study")]
)
def test_init_names_the_study_after_its_folder(folder, name):
    cli.main(["init", folder])
    assert read_study(Path(folder, "study.yaml")).name == name
    report = yaml.safe_load(Path(folder, "dvc.yaml").read_bytes())["stages"]["report"]
    assert report["outs"] == [{f"results/{name}": {"persist": True, "cache": False}}]


def test_init_overwrites_nothing():
    Path(".gitignore").write_text("Mine")
    with pytest.raises(SystemExit, match=r"already has \.gitignore"):
        cli.main(["init", "."])
    assert [path.read_text() for path in Path().iterdir()] == ["Mine"]


@pytest.mark.parametrize(
    ("variable", "options", "cores"),
    [("", [], os.cpu_count()), ("", ["-j", "4"], 4), ("--cores 5", ["--cores", "3"], 3), ("--profile 'my own'", [], 7)],
)
def test_run_takes_all_cores_unless_an_option_or_a_profile_gives_their_number(
    launched, monkeypatch, variable, options, cores
):
    Path("my own").mkdir()
    Path("my own/config.yaml").write_text("cores: 7")
    monkeypatch.setenv("ARISTOTELIAN_OPTIONS", variable)
    cli.main(["run", "demo", "features", "--", *options])
    given = parse_args(launched[0])[1]
    assert (list(given.targets), given.cores or given.jobs) == (["features"], cores)


@pytest.mark.parametrize(("options", "memory"), [([], 1234), (["--resources", "mem_mb=99"], 99)])
def test_run_gives_snakemake_this_machines_memory_unless_the_user_does(launched, monkeypatch, options, memory):
    monkeypatch.setattr("aristotelian.commands.study.run.free_memory_mb", lambda: 1234)
    cli.main(["run", "demo", "--", *options])
    assert parse_args(launched[0])[1].resources["mem_mb"].value == memory


@pytest.mark.parametrize(("words", "brief"), [([], True), (["--verbose"], False), (["--", "--verbose"], False)])
def test_run_is_brief_unless_it_is_verbose(words, brief, launched):
    cli.main(["run", "demo", *words])
    assert ("--logger" in launched[0]) == brief


def test_a_home_folder_that_cannot_be_written_is_named(launched, monkeypatch):
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    monkeypatch.setenv("HOME", "/proc/nobody")
    with pytest.raises(SystemExit, match=r"Stopped: .* cache in /proc/nobody/.* Set XDG_CACHE_HOME"):
        cli.main(["run", "demo"])


def test_an_option_of_snakemakes_before_the_dashes_is_pointed_out(capsys):
    with pytest.raises(SystemExit):
        cli.main(["run", "demo", "--cores", "3"])
    assert "follow two dashes: -- --cores 3" in capsys.readouterr().err


def test_a_run_on_native_windows_is_refused_at_once(launched, monkeypatch):
    monkeypatch.setattr("platform.system", lambda: "Windows")
    with pytest.raises(SystemExit, match=r"native Windows\. Install WSL"):
        cli.main(["run", "demo"])
    assert not launched


def test_a_lock_is_stale_only_when_no_run_is_alive(launched):
    Path(".snakemake/locks").mkdir(parents=True)
    Path(".snakemake/locks/0.output.lock").touch()
    with pytest.raises(SystemExit, match="aristotelian run demo -- --unlock"):
        cli.main(["run", "demo"])
    with hold("demo"):
        with pytest.raises(SystemExit, match="Another run of the study demo"):
            cli.main(["run", "demo"])
        cli.main(["run", "laptop"])
    assert len(launched) == 1


def test_the_pipelines_are_current_and_share_no_out():
    pipelines = runpy.run_path(str(ROOT / "studies/pipelines.py"))["pipelines"]()
    assert not [path for path, text in pipelines.items() if path.read_text() != text], "Run `make pipelines`."
    stages = [stage for text in pipelines.values() for stage in yaml.safe_load(text)["stages"].values()]
    outs = [Path(path) for stage in stages for out in stage["outs"] for path in out]
    assert len(set(outs)) == len(outs)
    assert set(outs).isdisjoint(parent for out in outs for parent in out.parents)
