"""The choice of a device, with stand-ins for GPUs, and torch's global precision settings."""

import subprocess
import sys
from functools import partial

import pytest
import torch

from aristotelian import AristotelianError
from aristotelian.backbones.devices import choice as devices
from aristotelian.backbones.devices import probe
from aristotelian.backbones.devices.choice import choose_device, claim
from aristotelian.backbones.devices.hardware import computing_in, precision_for_jobs
from aristotelian.study.config.load import load_study
from aristotelian.study.forecast import summary as preflight
from aristotelian.study.forecast.work_left import Forecast

OLD_DRIVER = "The NVIDIA driver on your system is too old (found version 12020)."
OLD_GPU = "CUDA error: no kernel image is available for execution on the device\nFor debugging consider passing ..."
STUDY = {"name": "one", "all_way": {"datasets": ["breastmnist"], "backbones": ["resnet18"]}}


@pytest.fixture
def machine(monkeypatch, tmp_path):
    """Set up a GPU for each of `faults`, which is what torch says on running a kernel there, or None if it works."""
    monkeypatch.chdir(tmp_path)

    def set_up(*faults, mps=False):
        def run_kernel(device):
            if device.type == "cuda" and (fault := faults[device.index or 0]):
                raise RuntimeError(fault)

        monkeypatch.setattr(torch.cuda, "device_count", lambda: len(faults))
        monkeypatch.setattr(torch.backends.mps, "is_available", lambda: mps)
        monkeypatch.setattr(devices, "run_kernel", run_kernel)

    return set_up


@pytest.mark.parametrize(
    ("faults", "mps", "expected"),
    [([None, None], True, "cuda"), ([OLD_GPU, None], False, "cuda:1"), ([], True, "mps"), ([], False, "cpu")],
)
def test_the_best_device_that_works_is_chosen(machine, faults, mps, expected):
    machine(*faults, mps=mps)
    assert (str(choose_device("auto")), str(choose_device("cpu"))) == (expected, "cpu")


@pytest.mark.parametrize(
    ("fault", "advice"),
    [
        (OLD_DRIVER, "driver on your system is too old.*pytorch.org"),
        (OLD_GPU, "no kernel image.*pytorch.org"),
        ("CUDA error: out of memory", "Stop what else runs there"),
    ],
)
def test_a_gpu_that_fails_is_passed_over_by_auto_and_refused_by_name(machine, caplog, fault, advice):
    machine(fault)
    assert [choose_device("auto").type for _ in range(2)] == ["cpu", "cpu"]
    (message,) = caplog.messages
    assert message.startswith("Using cpu, because")
    assert fault.splitlines()[0].rstrip(".") in message
    for name in ("cuda", "cuda:0"):
        with pytest.raises(AristotelianError, match=advice):
            choose_device(name)


@pytest.mark.skipif(torch.cuda.is_available(), reason="It needs a torch that cannot start CUDA.")
def test_a_listed_gpu_that_torch_cannot_start_is_passed_over(monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    assert choose_device("auto").type != "cuda"


def test_jobs_at_once_claim_a_working_gpu_each_and_then_share(machine):
    machine(None, OLD_GPU, None)
    with claim("auto") as first, claim("cuda") as second, claim("auto") as third, claim("cuda:0") as named:
        assert list(map(str, (first, second, third, named))) == ["cuda:0", "cuda:2", "cuda", "cuda:0"]
    with claim("auto") as again, claim("auto", "int8") as quantised:
        assert (again.index, quantised.type) == (0, "cpu")


@pytest.mark.parametrize(
    ("fault", "requested", "expected"), [(None, "auto", "fp32"), (OLD_GPU, "auto", "bf16"), (None, "cuda:0", "bf16")]
)
def test_jobs_take_bf16_only_if_every_gpu_that_they_may_get_has_it(machine, monkeypatch, fault, requested, expected):
    machine(None, fault)
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda gpu: (7, 5) if gpu.index else (8, 0))
    assert precision_for_jobs("auto", requested, torch.device("cuda:0")) == expected


def test_the_forecast_says_why_the_gpu_is_not_used(machine, monkeypatch):
    machine(OLD_DRIVER)
    monkeypatch.setattr(probe, "_SECONDS", 0)
    monkeypatch.setattr(preflight, "_probe", lambda study: probe.report(study.device, study.precision))
    forecast = preflight.describe(load_study(STUDY), Forecast(passes=1))
    assert "Using cpu, because" in forecast
    assert "too old" in forecast


def test_the_forecast_shows_every_line_of_a_crash_but_no_traceback(monkeypatch):
    crash = [sys.executable, "-c", f"raise RuntimeError({OLD_GPU!r})"]
    run = subprocess.run
    monkeypatch.setattr(subprocess, "run", lambda _, **options: run(crash, **options))
    with pytest.raises(AristotelianError, match=r"no kernel image.*\nFor debugging") as caught:
        preflight.describe(load_study(STUDY), Forecast(passes=1))
    assert "Traceback" not in str(caught.value)


@pytest.mark.filterwarnings("ignore:.*CUDA is not available")
@pytest.mark.parametrize("callers", ["tf32", "ieee"])
def test_fp32_on_a_gpu_is_not_tf32_whatever_the_caller_has_set(request, callers):
    operations = (torch.backends.cudnn.conv, torch.backends.cuda.matmul)
    for operation in operations:
        request.addfinalizer(partial(setattr, operation, "fp32_precision", operation.fp32_precision))
        operation.fp32_precision = callers
    with computing_in("fp32", torch.device("cuda")):
        assert [operation.fp32_precision for operation in operations] == ["ieee", "ieee"]
    assert [operation.fp32_precision for operation in operations] == [callers, callers]


@pytest.mark.filterwarnings("ignore:.*CUDA is not available")
def test_tf32_stays_off_until_the_last_of_two_overlapping_passes_ends():
    first, second = (computing_in("fp32", torch.device("cuda")) for _ in range(2))
    first.__enter__()
    with second:
        first.__exit__(None, None, None)
        assert torch.backends.cudnn.conv.fp32_precision == "ieee"
    assert torch.backends.cudnn.allow_tf32
