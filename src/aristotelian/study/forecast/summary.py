"""A forecast in words: what `aristotelian plan` prints, and what a run prints before its first job."""

import json
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import joblib

from aristotelian.errors import AristotelianError
from aristotelian.report.catalog import omitted
from aristotelian.study.config.schema import Study
from aristotelian.study.forecast.work_left import Forecast

# Taken now, because the Snakefile goes on to quote `sys.executable` for the shell.
_PYTHON = sys.executable

# The share of a large matrix product's speed that a forward pass reaches.
_EFFICIENCY = {"mps": 0.5, "cuda": 0.3}
# On a CPU, the steps between the products take as long as the products do in a network of this width.
_BREAK_EVEN_WIDTH = {"fp32": 150, "bf16": 300, "int8": 0}
# Starting Snakemake, and importing the jobs' libraries.
_STARTING_SECONDS = 12
# A cluster's hardware is unknown. A typical GPU stands in for it, until jobs have finished and show its speed.
_UNKNOWN = {"device": "cuda", "flops": 2e14}
# The estimate is rough, so a run is refused only when the disk is clearly too small.
_DISK_MARGIN = 0.8
_UNITS = (("days", 86400), ("hours", 3600), ("minutes", 60))
_DAY = 86400


def seconds_of(left: Forecast, machine: dict[str, Any]) -> float:
    """Estimate the time of the jobs themselves, on all cores."""
    if machine["device"] == "cpu":
        between = _BREAK_EVEN_WIDTH[machine["precision"]] * left.flops_over_width / (left.flops or 1)
        flops = (left.flops - left.reused_flops) * (1 + between)
    else:
        flops = left.flops / _EFFICIENCY[machine["device"]]
    return float(flops / machine["flops"] + left.scoring_seconds / joblib.cpu_count())


def total_seconds(left: Forecast, machine: dict[str, Any]) -> float:
    return _STARTING_SECONDS + seconds_of(left, machine)


def machine_for(study: Study, left: Forecast, on_this_machine: bool = True) -> dict[str, Any]:
    """Time this machine's device, if the work needs one. `on_this_machine` is False for a cluster."""
    return _probe(study) if on_this_machine and left.passes else _UNKNOWN


def describe(study: Study, left: Forecast, machine: dict[str, Any] | None = None) -> str:
    """Describe the work that is left, by default on this machine."""
    return "\n".join(describe_by_line(study, left, machine))


def describe_by_line(study: Study, left: Forecast, machine: dict[str, Any] | None = None) -> Iterator[str]:
    """Timing this machine takes a few seconds, so the lines that do not need it come first."""
    yield f"Study {study.name}: what is left to do, roughly"
    data, weights = size_in_words(left.dataset_bytes), size_in_words(left.weight_bytes)
    wanted = [f"{left.files} data files ({data})"] if left.files else []
    wanted += [f"{left.backbones} backbones ({weights}, unless cached)"] if left.backbones else []
    yield f"  Downloads:      {', '.join(wanted) or 'none'}"
    for_sd = f", of which {left.sd_passes:,} add the pooling sd to features that were stored without it"
    yield f"  Forward passes: {left.passes:,}{for_sd if left.sd_passes else ''}"
    for folder, needed in _by_disk(left).items():
        free = size_in_words(_free_bytes(folder))
        yield f"  Disk:           {size_in_words(needed)} under {folder}/, where {free} is free"
    if absent := omitted(study):
        yield f"  Left out:       {', '.join(absent)}"
    machine = machine or machine_for(study, left)
    if machine is not _UNKNOWN:
        seconds = total_seconds(left, machine)
        yield f"  Device:         {machine['device']} in {machine['precision']}: {machine['hardware']}"
        yield f"  Time:           {duration_in_words(seconds)}, downloads aside"
        yield from machine.get("notes", [])
        if machine["device"] == "cpu" and seconds > _DAY:
            yield "This would take days on a CPU. Use a GPU, or run the smaller study:"
            yield "  snakemake --cores 8 --configfile studies/laptop.yaml    (or: aristotelian run laptop)"


def check_disk(left: Forecast) -> None:
    for folder, needed in _by_disk(left).items():
        if (free := _free_bytes(folder)) < _DISK_MARGIN * needed:
            raise AristotelianError(
                f"The run needs about {size_in_words(needed)} under {folder.resolve()}, where {size_in_words(free)} "
                "is free. Free some space, work on a larger disk, or ask for fewer results, datasets or backbones."
            )


def _by_disk(left: Forecast) -> dict[Path, float]:
    """The bytes needed on each disk. A disk is named by the first of the run's folders that lies on it."""
    names: dict[int, Path] = {}
    needed: dict[Path, float] = {}
    for folder, size in ({"data": 0.0} | left.disk_bytes).items():
        name = names.setdefault(_nearest(Path(folder)).stat().st_dev, Path(folder))
        needed[name] = needed.get(name, 0) + size
    return needed


def _nearest(folder: Path) -> Path:
    return next(path for path in (folder, *folder.parents) if path.exists())


def _probe(study: Study) -> dict[str, Any]:
    command = [_PYTHON, "-P", "-m", "aristotelian.backbones.devices.probe", study.device, study.precision]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        # A traceback's frames are indented. What is left is the error itself, which may have several lines.
        lines = [line for line in done.stderr.splitlines() if line.strip() and not line.startswith((" ", "Traceback"))]
        summary = f"A trial run of torch on the device {study.device!r} failed with exit status {done.returncode}."
        raise AristotelianError("\n".join([summary, *lines]))
    machine = json.loads(done.stdout.strip().rpartition("\n")[2])
    if "error" in machine:
        raise AristotelianError(machine["error"])
    return machine


def _free_bytes(folder: Path) -> int:
    return shutil.disk_usage(_nearest(folder)).free


def size_in_words(count: float) -> str:
    return f"{count / 1e9:,.1f} GB" if count >= 1e9 else f"{count / 1e6:.{int(0 < count < 1e7)}f} MB"


def duration_in_words(seconds: float) -> str:
    for unit, length in _UNITS:
        if seconds >= 2 * length:
            return f"about {seconds / length:.{int(seconds < 5 * length)}f} {unit}".replace(".0 ", " ")
    return f"about {max(10, round(seconds, -1)):.0f} seconds"
