"""The GPUs and the memory that this machine has for a run's jobs."""

import os
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

import psutil

OWN_CGROUPS = Path("/proc/self/cgroup")
CGROUPS = Path("/sys/fs/cgroup")
# By controller, which is empty in cgroups v2: the files of the limit and the usage, and the prefix in memory.stat.
_CGROUP_FILES = {
    "": ("memory.max", "memory.current", ""),
    "memory": ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_"),
}


def count_gpus() -> int:
    """Count the NVIDIA GPUs that jobs can see, without loading torch. Whether torch runs on them is not checked."""
    if not shutil.which("nvidia-smi"):
        return 0
    listed = subprocess.run(["nvidia-smi", "--list-gpus"], capture_output=True, text=True).stdout
    present = sum(line.startswith("GPU ") for line in listed.splitlines())
    if (visible := os.environ.get("CUDA_VISIBLE_DEVICES")) is None:
        return present
    return min(present, sum(name.strip() not in ("", "-1") for name in visible.split(",")))


def free_memory_mb() -> int:
    """The memory that a run may take: what the host has free, within any container's or SLURM allocation's limit."""
    limits = [psutil.virtual_memory().available, *_cgroup_free_bytes(), *_slurm_bytes()]
    return max(1, int(min(limits) / 1e6))


def _slurm_bytes() -> Iterator[int]:
    """Yield this node's share of a SLURM allocation, which not every cluster enforces with a cgroup."""

    def number(name: str) -> int:
        value = os.environ.get(f"SLURM_{name}", "")
        return int(value) if value.isdecimal() else 0

    # SLURM counts in MiB, and 0 means all of the node's memory.
    per_cpu, per_gpu = number("MEM_PER_CPU") * number("CPUS_ON_NODE"), number("MEM_PER_GPU") * number("GPUS_ON_NODE")
    yield from (size * 2**20 for size in (number("MEM_PER_NODE"), per_cpu, per_gpu) if size)


def _cgroup_free_bytes() -> Iterator[int]:
    """Yield what is left under the limit of this process's cgroup, and of each cgroup above it."""
    try:
        memberships = OWN_CGROUPS.read_text().splitlines()
    except OSError:  # Only Linux has cgroups.
        return
    for line in memberships:
        _, controllers, path = line.split(":", 2)
        if controllers not in _CGROUP_FILES:
            continue
        limit_file, usage_file, cache_prefix = _CGROUP_FILES[controllers]
        # A container may be told its path on the host, and yet see its own cgroup at the root.
        own = Path(path.lstrip("/"))
        for folder in (CGROUPS / controllers / each for each in (own, *own.parents)):
            try:
                limit = int((folder / limit_file).read_text())
            except (OSError, ValueError):  # With no limit the file is absent, or says "max".
                continue
            yield limit - _used_bytes(folder, usage_file, cache_prefix)


def _used_bytes(cgroup: Path, usage_file: str, cache_prefix: str) -> int:
    """A cgroup's usage minus its cached files, which the kernel drops when the memory is needed."""
    try:
        counts = dict(line.split() for line in (cgroup / "memory.stat").read_text().splitlines())
        cached = sum(int(counts.get(f"{cache_prefix}{name}", 0)) for name in ("active_file", "inactive_file"))
        return max(0, int((cgroup / usage_file).read_text()) - cached)
    except (OSError, ValueError):
        return 0
