import os
from types import SimpleNamespace

import pytest
from support import standins

from aristotelian.study.config.load import load_study, read_study
from aristotelian.study.dag.graph import Graph
from aristotelian.study.forecast.resources import needs
from aristotelian.study.forecast.summary import check_disk
from aristotelian.study.forecast.work_left import Forecast
from aristotelian.study.jobs import machine
from aristotelian.study.jobs.machine import count_gpus


def test_a_larger_job_asks_for_more():
    graph = Graph(read_study(standins.ROOT / "config.yaml"), standins.ROOT)
    (small,), (large,) = (
        graph.features("breastmnist", "resnet18", "sweep"),
        graph.features("fc100", "vit-large-augreg", "episodic"),
    )
    assert all(more > less for more, less in zip(needs(graph, large)[1:], needs(graph, small)[1:], strict=True))
    on_cpu = Graph(graph.study.model_copy(update={"device": "cpu"}), standins.ROOT)
    (slow,) = on_cpu.features("fc100", "vit-large-augreg", "episodic")
    assert needs(on_cpu, slow).runtime > 10 * needs(graph, large).runtime
    streamed, whole = (needs(graph, graph.store(name)).mem_mb for name in ("tiered_imagenet", "mini_imagenet"))
    assert streamed < 2500 < 4000 < whole
    few, many = (needs(graph, graph.scores(name, "dinov2-large", "all_way")) for name in ("breastmnist", "tissuemnist"))
    assert many.mem_mb > 2 * few.mem_mb


def test_parts_share_the_time():
    config = {"name": "wide", "device": "cpu", "all_way": {"datasets": ["tissuemnist"], "backbones": ["dinov2-large"]}}
    graphs = [Graph(load_study(config | {"parts": parts}), standins.ROOT) for parts in (1, 4)]
    whole, part = (needs(graph, graph.features("tissuemnist", "dinov2-large", "all_way")[0]) for graph in graphs)
    assert whole.runtime > 1.5 * part.runtime


@pytest.mark.parametrize(("visible", "count"), [(None, 3), ("0,2", 2), ("", 0), ("-1", 0), ("0,1,2,3", 3)])
def test_gpus_are_counted_as_cuda_would(tmp_path, monkeypatch, visible, count):
    (tmp_path / "nvidia-smi").write_text("#!/bin/sh\n" + "echo 'GPU 0: A card (UUID: GPU-1)'\n" * 3)
    (tmp_path / "nvidia-smi").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    if visible is not None:
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    assert count_gpus() == count


V2 = {"memory.max": 4e9, "memory.current": 3e9, "memory.stat": "active_file 500000000\ninactive_file 1500000000"}
V1 = {"memory.limit_in_bytes": 4e9, "memory.usage_in_bytes": 3e9, "memory.stat": "total_inactive_file 2000000000"}


@pytest.mark.parametrize(
    ("membership", "cgroups", "slurm", "free"),
    [
        (None, {}, {}, 64_000),
        ("0::/", {"": V2}, {}, 3000),
        ("0::/job/step", {"job": V2, "job/step": {"memory.max": "max"}}, {}, 3000),
        ("0::/", {"": V2 | {"memory.max": 1e12}}, {}, 64_000),
        ("4:memory:/docker/1f\n3:cpu,cpuacct:/\n0::/", {"memory": V1}, {}, 3000),
        (None, {}, {"MEM_PER_NODE": "2000"}, 2097),
        (None, {}, {"MEM_PER_CPU": "500", "CPUS_ON_NODE": "4"}, 2097),
        (None, {}, {"MEM_PER_GPU": "1000", "GPUS_ON_NODE": "2"}, 2097),
        (None, {}, {"MEM_PER_NODE": "0"}, 64_000),
    ],
)
def test_memory_follows_the_containers_or_the_allocations_limit(
    tmp_path, monkeypatch, membership, cgroups, slurm, free
):
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(available=64e9))
    monkeypatch.setattr(machine, "OWN_CGROUPS", tmp_path / "own")
    monkeypatch.setattr(machine, "CGROUPS", tmp_path)
    monkeypatch.setattr(os, "environ", {f"SLURM_{name}": value for name, value in slurm.items()})
    if membership:
        (tmp_path / "own").write_text(membership + "\n")
    for folder, files in cgroups.items():
        (tmp_path / folder).mkdir(parents=True, exist_ok=True)
        for name, value in files.items():
            (tmp_path / folder / name).write_text(f"{value if isinstance(value, str) else int(value)}\n")
    assert machine.free_memory_mb() == free


def test_a_folder_on_another_disk_is_measured_there(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(
        "aristotelian.study.forecast.summary._free_bytes", lambda folder: 1e6 if folder.name == "data" else 1e12
    )
    with pytest.raises(ValueError, match="needs about 1"):
        check_disk(Forecast(feature_bytes=1e9))
    (tmp_path / "data").mkdir()
    (tmp_path / "data/studies").symlink_to("/dev")
    check_disk(Forecast(feature_bytes=1e9))
