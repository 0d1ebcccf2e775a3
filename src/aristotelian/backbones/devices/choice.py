"""Choose a device that works, and share several GPUs among jobs."""

import socket
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec

import torch
from filelock import FileLock, Timeout

from aristotelian.backbones.notices import warn_once
from aristotelian.errors import AristotelianError, first_line

# MPS, cuBLAS, cuDNN and the CPU's allocator raise a plain RuntimeError, which only its text tells from other failures.
_OUT_OF_MEMORY = ("out of memory", "invalid buffer size", "alloc_failed", "allocation_failed", "can't allocate memory")


def is_out_of_memory(error: BaseException) -> bool:
    if isinstance(error, torch.OutOfMemoryError | MemoryError):
        return True
    return isinstance(error, RuntimeError) and any(phrase in str(error).lower() for phrase in _OUT_OF_MEMORY)


def gpus() -> list[torch.device]:
    """List the CUDA devices that torch sees, including those that it cannot run on."""
    return [torch.device("cuda", index) for index in range(torch.cuda.device_count())]


def run_kernel(device: torch.device) -> None:
    matrix = torch.ones(8, 8, device=device)
    (matrix @ matrix).sum().item()


def fault_of(device: torch.device) -> str | None:
    """Say why torch cannot compute on `device` and what to do about it, or give None if it can."""
    if device.type == "cpu":
        return None
    try:
        run_kernel(device)
    except Exception as error:  # torch raises several unrelated types while it starts CUDA.
        if is_out_of_memory(error) or "busy or unavailable" in str(error):
            cure = "Stop what else runs there."
        elif device.type == "cuda":
            cure = (
                f"This torch is built for CUDA {torch.version.cuda}. Update the NVIDIA driver, or install a build of "
                "torch and torchvision for an older CUDA from https://pytorch.org/get-started/locally/. It must be no "
                "newer than the CUDA version that `nvidia-smi` shows, and a V100 or an older GPU needs CUDA 12."
            )
        else:
            cure = "Update macOS and torch."
        return f"torch {torch.__version__} cannot run on {device} ({first_line(error)}). {cure}"
    return None


def choose_device(requested: str, precision: str = "auto") -> torch.device:
    """Choose a device that works. `auto` is the first of CUDA, MPS and the CPU that does, or for int8 the CPU."""
    if precision == "int8":
        if requested not in ("auto", "cpu"):
            raise AristotelianError(
                f"int8 runs on the CPU alone. Set device to 'cpu', or for {requested} another precision."
            )
        if not find_spec("openvino"):
            raise AristotelianError('int8 needs OpenVINO. In a clone of this project, run: pip install ".[openvino]"')
        requested = "cpu"
    if requested == "cpu":
        return torch.device("cpu")
    cuda = ["cuda", *map(str, listed)] if (listed := gpus()) else []
    others = ["mps", "cpu"] if torch.backends.mps.is_available() else ["cpu"]
    if requested not in ("auto", *cuda, *others):
        raise AristotelianError(
            f"This machine has no device {requested!r}. Set device to one of: auto, {', '.join(cuda + others)}."
        )
    first_fault = None
    for name in {"auto": cuda + others, "cuda": cuda}.get(requested, [requested]):
        if not (fault := fault_of(torch.device(name))):
            if first_fault:
                warn_once(f"Using {name}, because {first_fault}")
            return torch.device(name)
        first_fault = first_fault or fault
    raise AristotelianError(f"{first_fault} To go on without it, set device to 'cpu'.")


def shares_gpus(requested: str, precision: str) -> bool:
    """Say whether a study's jobs spread over several GPUs of this machine."""
    return requested in ("auto", "cuda") and precision != "int8" and len(gpus()) > 1


@contextmanager
def claim(requested: str, precision: str = "auto") -> Iterator[torch.device]:
    """Hold a device for a job. Of several GPUs it takes one that no other job in this folder holds on this host."""
    for gpu in gpus() if shares_gpus(requested, precision) else []:
        lock = FileLock(f".snakemake/gpus/{socket.gethostname()}-{gpu.index}.lock")
        try:
            lock.acquire(blocking=False)
        except Timeout:
            continue
        try:
            if not (fault := fault_of(gpu)):
                yield gpu
                return
            warn_once(fault)
        finally:
            lock.release()
    yield choose_device(requested, precision)
