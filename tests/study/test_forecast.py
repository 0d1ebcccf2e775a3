import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import studies

from aristotelian import AristotelianError, cli
from aristotelian.datasets.catalog import DATASETS
from aristotelian.protocols.sampling.plan import Plan
from aristotelian.study.dag.status import Status
from aristotelian.study.forecast import summary as preflight
from aristotelian.study.forecast.work_left import Forecast, expected_passes, forecast


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    studies.enter(tmp_path, monkeypatch)


@pytest.mark.parametrize(
    ("dataset", "experiment"),
    [("digits", "sweep"), ("digits", "all_way"), ("digits_fs", "sweep"), ("digits_fs", "episodic")],
)
def test_the_forecast_of_a_plans_length_is_near_the_real_one(dataset, experiment):
    graph = studies.graph_of({"sweep.unlabelled": 200, "all_way.unlabelled_per_class": 50})
    node = graph.plan(dataset, experiment)
    expected = expected_passes(DATASETS[dataset], experiment, node.settings["split"], node.settings["sizes"], 8)
    assert expected == pytest.approx(len(Plan.load(studies.make(graph, node))), rel=0.05)


def test_what_is_done_is_left_out_down_to_the_shard(tmp_path):
    graph = studies.graph_of({"episodic.layer": "norm"})
    scores = graph.scores("mini_imagenet", "toy-vit", "episodic")
    (features,) = graph.features("mini_imagenet", "toy-vit", "episodic")

    def left():
        return forecast(status := Status(graph), status.pending([scores.path]))

    assert left().files == 3
    length = len(Plan.load(studies.make(graph, graph.plan("mini_imagenet", "episodic"))))
    before = left()
    assert (before.files, before.passes) == (0, length)
    part = studies.make(graph, features)
    stored = sum(path.stat().st_size for path in part.glob("*.parquet"))
    assert before.feature_bytes == pytest.approx(stored, rel=0.15)
    (part / "shard00000.parquet").unlink()
    assert left().passes == 256
    studies.make(graph, scores)
    shutil.rmtree(tmp_path / "data/raw")
    assert left() == Forecast()


def test_planning_the_paper_on_a_cpu_names_the_laptop_study(monkeypatch, capsys):
    machine = {"device": "cpu", "precision": "fp32", "hardware": "two cores", "flops": 1e11}
    monkeypatch.setattr(preflight, "_probe", lambda _: machine)
    monkeypatch.setattr(preflight, "_free_bytes", lambda _: 1e9)
    with pytest.raises(SystemExit, match=r"Stopped: The run needs about \d+\.\d GB .* where 1.0 GB is free"):
        cli.main(["plan", "paper"])
    printed = capsys.readouterr().out
    assert "22 data files" in printed
    assert "11 backbones" in printed
    assert "days on a CPU" in printed
    assert "--configfile studies/laptop.yaml" in printed
    assert not Path("data").exists()


def test_a_device_that_is_not_there_is_found_before_any_job():
    with pytest.raises(AristotelianError, match="no device 'cuda:99'"):
        preflight.describe(studies.graph_of({"device": "cuda:99"}).study, Forecast(passes=1))


@pytest.mark.parametrize(
    ("content", "message"),
    [(None, "Did you mean 'laptop'"), ("name: x\n\tseed: 1", "not valid YAML.*line 2"), ("", "is not a study")],
)
def test_a_study_that_cannot_be_read_is_named(content, message):
    if content is not None:
        Path("laptop.yml").write_text(content)
    with pytest.raises(SystemExit, match=message):
        cli.main(["plan", "laptop.yml"])


def test_help_loads_no_torch():
    command = [sys.executable, "-X", "importtime", Path(sys.executable).with_name("aristotelian"), "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "plan" in done.stdout
    assert "torch" not in done.stderr
