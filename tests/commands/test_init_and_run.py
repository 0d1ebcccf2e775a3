import os
import runpy
from pathlib import Path

import pytest
import yaml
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
    monkeypatch.setattr("os.execv", lambda _, words: commands.append(words))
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


def test_run_puts_the_users_options_last_so_that_they_win(launched, monkeypatch):
    monkeypatch.setenv("ARISTOTELIAN_OPTIONS", "--profile 'my cluster'")
    cli.main(["run", "demo", "features", "--", "--cores", "3"])
    assert launched[0][launched[0].index("snakemake") + 1] == "features"
    assert launched[0][-6:] == ["--cores", "all", "--profile", "my cluster", "--cores", "3"]


@pytest.mark.parametrize(("words", "output"), [([], "brief"), (["--verbose"], "full"), (["--", "--verbose"], "full")])
def test_run_is_brief_unless_it_is_verbose(words, output, launched):
    cli.main(["run", "demo", *words])
    assert os.environ["ARISTOTELIAN_OUTPUT"] == output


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
