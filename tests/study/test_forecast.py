import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import standins, studies

from aristotelian import AristotelianError, cli
from aristotelian.datasets.catalog import DATASETS
from aristotelian.protocols.sampling.plan import Plan
from aristotelian.study.config.load import load_study
from aristotelian.study.dag.status import Status
from aristotelian.study.forecast import summary as preflight
from aristotelian.study.forecast.sizes import expected_passes
from aristotelian.study.forecast.work_left import Forecast, forecast
from aristotelian.study.hooks import Hooks
from aristotelian.study.run import Run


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
    assert "over a day. `--config quick=true`" in printed
    assert "--configfile studies/laptop.yaml" in printed
    assert not Path("data").exists()


def test_fc100_mtl_downloads_only_cifar_100_and_has_a_store_either_way(tmp_path):
    def left(dataset, changes=()):
        graph = studies.graph_of({"episodic.datasets": [dataset], **dict(changes)})
        return forecast(status := Status(graph), status.pending([graph.store(dataset).path]))

    standins.write_files(tmp_path / "mtl", {f"{split}.tar": b"" for split in ("train", "val", "test")})
    own = left("fc100_mtl", {"datasets.fc100_mtl": {"way": "archives", "folder": "mtl"}})
    assert own.image_bytes == left("fc100_mtl").image_bytes == 60_000 * 84 * 84 * 3
    assert (own.dataset_bytes, left("fc100_mtl").dataset_bytes) == (0, left("fc100").dataset_bytes)


def hooks_of(monkeypatch, changes=(), flops=1e11):
    """The hooks of a run whose DAG has every job of the tiny study."""
    machine = {"device": "cpu", "precision": "fp32", "hardware": "two cores", "flops": flops}
    monkeypatch.setattr(preflight, "_probe", lambda _: machine)
    run = Run(load_study(studies.tiny(changes)), [], standins.ROOT, list, on_disk=True, in_charge=True)
    run.asked = set(run.graph.nodes.values())
    return Hooks(run)


@pytest.mark.parametrize(
    ("scarce", "message"), [("_free_bytes", "Free some space"), ("free_memory_mb", "Close other programs")]
)
def test_what_cannot_fit_stops_a_run_and_is_a_warning_in_a_dry_run(monkeypatch, capsys, scarce, message):
    monkeypatch.setattr(preflight, scarce, lambda *_: 1000)
    hooks_of(monkeypatch).preview()
    *lines, warning = capsys.readouterr().err.splitlines()
    assert {"Downloads", "Forward passes", "Disk", "Memory", "Time"} <= {line.split(":")[0].strip() for line in lines}
    assert warning.startswith("Warning:")
    assert message in warning
    assert not Path("data").exists()
    with pytest.raises(AristotelianError, match=message):
        hooks_of(monkeypatch).start(on_cluster=False, cut_short=False)


def test_a_cluster_is_not_held_to_the_submit_hosts_memory(monkeypatch):
    monkeypatch.setattr(preflight, "free_memory_mb", lambda: 1000)
    monkeypatch.setattr("os.environ", {})
    assert "extract" in hooks_of(monkeypatch).start(on_cluster=True, cut_short=False)


@pytest.mark.parametrize(("flops", "quick", "named"), [(1, False, True), (1, True, False), (1e11, False, False)])
def test_only_a_full_run_of_over_a_day_names_quick(monkeypatch, capsys, flops, quick, named):
    hooks_of(monkeypatch, {"quick": quick}, flops).preview()
    assert ("quick=true" in capsys.readouterr().err) == named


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


@pytest.mark.parametrize(
    ("speedup", "has_cnn", "words"),
    [
        (2, False, "about 50 minutes less. Set `precision: int8` in the study"),
        (2, True, "in a study of the transformers alone"),
        (1.05, False, "little or no quicker than fp32"),
    ],
)
def test_the_plan_says_what_int8_would_save(monkeypatch, speedup, has_cnn, words):
    monkeypatch.setattr(preflight, "_trial", lambda *_: speedup)
    machine = {"device": "cpu", "precision": "fp32", "hardware": "two cores", "flops": 1e11}
    left = Forecast(passes=1, flops=9.6e14, int8_flops=4.8e14, has_cnn=has_cnn)
    *_, line = preflight.describe_by_line(load_study(studies.tiny()), left, machine, with_int8=True)
    assert words in line


def test_a_study_in_int8_is_forecast_at_this_machines_speed_in_int8():
    study, left = load_study(studies.tiny({"precision": "int8"})), Forecast(passes=1, flops=1e14, int8_flops=1e14)
    machine = preflight.machine_for(study, left)
    speedup = machine.pop("int8_speedup")
    in_int8 = preflight.seconds_of(left, machine | {"int8_speedup": speedup})
    assert in_int8 == pytest.approx(preflight.seconds_of(left, machine) / speedup)
