"""Choose a device and a precision from what the machine has."""

import os
import shutil
import socket
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from importlib.metadata import version
from importlib.util import find_spec
from typing import get_args

import joblib
import torch
from filelock import FileLock, Timeout

from aristotelian.backbones.catalog import Precision
from aristotelian.errors import AristotelianError, unknown

# Compiling takes up to a minute and saves about a quarter, so it pays from a few minutes of a large GPU's work.
_COMPILING_FLOPS = 5e16


def choose_device(requested: str, precision: str = "auto") -> torch.device:
    """`auto` is the first of CUDA, MPS and the CPU that is present, or for int8 the CPU."""
    if precision == "int8":
        if requested not in ("auto", "cpu"):
            raise AristotelianError(
                f"int8 runs on the CPU alone. Set device to 'cpu', or for {requested} another precision."
            )
        requested = "cpu"
    present = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    present = ["cuda"] * bool(present) + present + ["mps"] * torch.backends.mps.is_available() + ["cpu"]
    if requested not in ("auto", *present):
        raise AristotelianError(
            f"This machine has no device {requested!r}. Set device to one of: auto, {', '.join(present)}."
        )
    return torch.device(present[0] if requested == "auto" else requested)


@contextmanager
def claim(device: torch.device) -> Iterator[torch.device]:
    """Of several GPUs, one that no other job of this folder has claimed on this host."""
    count = torch.cuda.device_count() if device == torch.device("cuda") else 0
    for index in range(count if count > 1 else 0):
        lock = FileLock(f".snakemake/gpus/{socket.gethostname()}-{index}.lock")
        try:
            lock.acquire(blocking=False)
        except Timeout:
            continue
        try:
            yield torch.device("cuda", index)
        finally:
            lock.release()
        return
    yield device


def limit_threads(allowed: int) -> None:
    """More threads than cores, as with `--cores 8` on a laptop, make torch several times slower."""
    torch.set_num_threads(min(allowed, joblib.cpu_count()))


def has_native_bf16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device) >= (8, 0)
    if device.type == "cpu":
        capabilities = torch.cpu.get_capabilities()
        return any(capabilities.get(name) for name in ("avx512_bf16", "amx_bf16"))
    return False


def choose_precision(requested: str, device: torch.device) -> str:
    """`auto` is bf16 only where the hardware has it: emulated, it is several times slower than fp32."""
    if requested not in get_args(Precision):
        raise unknown("precision", requested, get_args(Precision))
    if requested == "auto":
        return "bf16" if has_native_bf16(device) else "fp32"
    return requested


@contextmanager
def computing_in(precision: str, device: torch.device) -> Iterator[None]:
    """Autocast serves the modules that we have no kernels for. Left to itself, cuDNN would round fp32 to ten bits."""
    exact = device.type == "cuda" and precision == "fp32"
    with (
        torch.autocast(device.type, torch.bfloat16, precision == "bf16"),
        torch.backends.cudnn.flags(enabled=True, allow_tf32=False) if exact else nullcontext(),
    ):
        yield


def compiling_pays(device: torch.device, flops: float) -> bool:
    """On a CPU the kernels are fused already. Triton builds its launchers with a C compiler."""
    compiler = any(map(shutil.which, (os.environ.get("CC", "gcc"), "clang")))
    return device.type == "cuda" and flops >= _COMPILING_FLOPS and compiler and find_spec("triton") is not None


def describe_machine(device: torch.device) -> dict[str, str]:
    """The hardware and the libraries that features are computed with."""
    if device.type == "cuda":
        hardware = torch.cuda.get_device_name(device)
    else:
        processor = torch.cpu.get_capabilities().get("cpu_name", "CPU")
        cores = f"{joblib.cpu_count()} cores, {torch.backends.cpu.get_cpu_capability()}"
        hardware = f"{processor} ({'MPS' if device.type == 'mps' else cores})"
    return {"hardware": hardware} | {name: version(name) for name in ("torch", "timm", "transformers", "pillow")}
