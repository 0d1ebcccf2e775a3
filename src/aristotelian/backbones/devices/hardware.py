"""How a device computes: its precision, its threads, and whether compiling pays."""

import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib.metadata import version
from importlib.util import find_spec
from typing import Any, get_args

import torch

from aristotelian.backbones.catalog import Precision
from aristotelian.backbones.devices.choice import fault_of, gpus, shares_gpus
from aristotelian.errors import unknown
from aristotelian.overrides import SharedOverride

# Compiling takes up to a minute and saves about a quarter, so it pays from a few minutes of a large GPU's work.
_COMPILING_FLOPS = 5e16


def _cores() -> int:
    import joblib  # Only now, so that `make check-gpu` runs without it.

    return int(joblib.cpu_count())


def limit_threads(allowed: int) -> None:
    """Limit torch to `allowed` threads, and to the number of cores, beyond which it is several times slower."""
    torch.set_num_threads(min(allowed, _cores()))


def has_native_bf16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device) >= (8, 0)
    if device.type == "cpu":
        capabilities = torch.cpu.get_capabilities()
        return any(capabilities.get(name) for name in ("avx512_bf16", "amx_bf16"))
    return False


def choose_precision(requested: str, device: torch.device) -> str:
    """Resolve `auto` to bf16 where the hardware has it, and otherwise to fp32. Emulated bf16 is far slower."""
    if requested not in get_args(Precision):
        raise unknown("precision", requested, get_args(Precision))
    if requested == "auto":
        return "bf16" if has_native_bf16(device) else "fp32"
    return requested


def precision_for_jobs(requested: str, requested_device: str, device: torch.device) -> str:
    """Choose the precision of a job on `device`, so that a study's jobs on this machine's GPUs all agree."""
    if requested == "auto" and device.type == "cuda" and shares_gpus(requested_device, requested):
        return "bf16" if all(has_native_bf16(gpu) or fault_of(gpu) for gpu in gpus()) else "fp32"
    return choose_precision(requested, device)


@contextmanager
def _exact_float32(*operations: Any) -> Iterator[None]:
    """Keep some of torch's operations from rounding float32 to TF32 or bf16, as cuDNN does by default.

    torch's older `allow_tf32` flags are not used, because they raise once anyone has set `fp32_precision`.
    """
    with ExitStack() as stack:
        for operation in operations:
            if operation.fp32_precision not in ("ieee", "none"):
                stack.callback(setattr, operation, "fp32_precision", operation.fp32_precision)
                operation.fp32_precision = "ieee"
        yield


_BACKENDS: Any = torch.backends
_EXACT = {
    "cuda": SharedOverride(lambda: _exact_float32(_BACKENDS.cudnn.conv, _BACKENDS.cuda.matmul)),
    "cpu": SharedOverride(lambda: _exact_float32(_BACKENDS.mkldnn.conv, _BACKENDS.mkldnn.matmul)),
}


@contextmanager
def computing_in(precision: str, device: torch.device) -> Iterator[None]:
    """Compute in bf16 or in full float32. Autocast covers the modules that our kernels do not replace."""
    with ExitStack() as stack:
        if device.type == "cuda" and device.index is not None:
            stack.enter_context(torch.cuda.device(device))  # Autocast asks the current GPU whether it has bf16.
        stack.enter_context(torch.autocast(device.type, torch.bfloat16, precision == "bf16"))
        if precision == "fp32" and device.type in _EXACT:
            stack.enter_context(_EXACT[device.type])
        yield


def compiling_pays(device: torch.device, flops: float) -> bool:
    """Say whether to compile: only for a long run on a GPU, with Triton and the C compiler that it needs."""
    compiler = any(map(shutil.which, (os.environ.get("CC", "gcc"), "clang")))
    return device.type == "cuda" and flops >= _COMPILING_FLOPS and compiler and find_spec("triton") is not None


def describe_machine(device: torch.device) -> dict[str, str]:
    """Name the hardware and the libraries that features are computed with."""
    if device.type == "cuda":
        hardware = torch.cuda.get_device_name(device)
    else:
        processor = torch.cpu.get_capabilities().get("cpu_name", "CPU")
        cores = f"{_cores()} cores, {torch.backends.cpu.get_cpu_capability()}"
        hardware = f"{processor} ({'MPS' if device.type == 'mps' else cores})"
    return {"hardware": hardware} | {name: version(name) for name in ("torch", "timm", "transformers", "pillow")}
