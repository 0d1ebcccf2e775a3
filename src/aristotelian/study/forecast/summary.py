"""Put a forecast into words, for `aristotelian plan` and for the start of a run."""

import json
import shutil
import subprocess
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import joblib

from aristotelian.errors import AristotelianError
from aristotelian.report.catalog import omitted
from aristotelian.startup import PYTHON
from aristotelian.study.config.schema import Study
from aristotelian.study.forecast.work_left import Forecast
from aristotelian.study.jobs.machine import free_memory_mb
from aristotelian.units import duration_in_words, size_in_words

# The share of a large matrix product's speed that a forward pass reaches.
_EFFICIENCY = {"cpu": 0.8, "mps": 0.5, "cuda": 0.3}
# One core's seconds for starting a job, and for scoring one row of features.
_JOB_SECONDS, _ROW_SECONDS = 1, 0.004
# It stands in for a machine that is not timed, such as a cluster.
_UNKNOWN = {"device": "cpu", "flops": 1e11}
# The estimates are rough, and those of memory are generous, so a run is refused only when it clearly cannot fit.
_DISK_MARGIN, _MEMORY_MARGIN = 0.8, 0.5
_DAY = 86400
# Below this many FLOP, timing int8 would take about as long as the work.
_WORTH_TIMING = 1e12
_LEAST_SAVING = 0.1


def seconds_of(left: Forecast, machine: dict[str, Any] = _UNKNOWN) -> float:
    """Estimate the time of the jobs, on all cores."""
    scoring = (left.jobs * _JOB_SECONDS + left.scored_rows * _ROW_SECONDS) / joblib.cpu_count()
    flops = left.flops - left.int8_flops * (1 - 1 / machine.get("int8_speedup", 1))
    return float(scoring + flops / _EFFICIENCY[machine["device"]] / machine["flops"])


def machine_for(study: Study, left: Forecast, on_this_machine: bool = True) -> dict[str, Any]:
    """Time this machine's device, if the work needs one. `on_this_machine` is False for a cluster."""
    if not (on_this_machine and left.passes):
        return _UNKNOWN
    machine = _probe(study)
    return _with_int8(machine) if study.precision == "int8" and left.int8_flops >= _WORTH_TIMING else machine


def _describe_int8(left: Forecast, machine: dict[str, Any]) -> Iterator[str]:
    """Yield a line that says what int8 would save, if it could run here and does not already."""
    if left.int8_flops < _WORTH_TIMING or machine["device"] != "cpu" or machine["precision"] == "int8":
        return
    if not find_spec("openvino"):
        yield "  With int8:      not timed, since the extra `openvino` is not installed"
        return
    saved = (seconds := seconds_of(left, machine)) - seconds_of(left, _with_int8(machine))
    if saved < _LEAST_SAVING * seconds:
        yield f"  With int8:      little or no quicker than {machine['precision']} on this machine"
    else:
        where = "in a study of the transformers alone" if left.has_cnn else "in the study"
        yield f"  With int8:      {duration_in_words(saved)} less. Set `precision: int8` {where}"


def describe(study: Study, left: Forecast, machine: dict[str, Any] | None = None) -> str:
    """Describe the work that is left, by default on this machine."""
    return "\n".join(describe_by_line(study, left, machine))


def describe_by_line(
    study: Study, left: Forecast, machine: dict[str, Any] | None = None, with_int8: bool = False
) -> Iterator[str]:
    """Yield the description by line. Timing this machine takes a few seconds, so the lines that need it come last."""
    yield f"Study {study.name}: what is left to do, roughly"
    data, weights = size_in_words(left.dataset_bytes), size_in_words(left.weight_bytes)
    wanted = [f"{left.files} data files ({data})"] if left.files else []
    wanted += [f"{left.backbones} backbones ({weights}, unless cached)"] if left.backbones else []
    yield f"  Downloads:      {', '.join(wanted) or 'none'}"
    for_sd = f", of which {left.sd_passes:,} add the pooling sd to features that were stored without it"
    yield f"  Forward passes: {left.passes:,}{for_sd if left.sd_passes else ''}"
    if left.passes and (seeds := len(study.seeds)) > 1:
        yield f"  Seeds:          each of {seeds} is counted in full, but a local CPU embeds an image only once"
    for folder, size in _by_disk(left).items():
        free = size_in_words(_free_bytes(folder))
        yield f"  Disk:           {size_in_words(size)} under {folder}/, where {free} is free"
    if left.memory_bytes:
        needed, free = size_in_words(left.memory_bytes), size_in_words(1e6 * free_memory_mb())
        yield f"  Memory:         {needed} for the largest job, and this machine has {free} free"
    if absent := omitted(study):
        yield f"  Left out:       {', '.join(absent)}"
    machine = machine or machine_for(study, left)
    if machine is not _UNKNOWN:
        seconds = seconds_of(left, machine)
        yield f"  Device:         {machine['device']} in {machine['precision']}: {machine['hardware']}"
        yield f"  Time:           {duration_in_words(seconds)}, downloads aside"
        if with_int8:
            yield from _describe_int8(left, machine)
        yield from machine.get("notes", [])
        if seconds > _DAY:
            yield f"This would take over a day.{_quick_advice(left)}"
            if machine["device"] == "cpu":
                yield "A GPU is far quicker, and there is a smaller study:"
                yield "  snakemake --cores 8 --configfile studies/laptop.yaml    (or: aristotelian run laptop)"


def check_disk(left: Forecast) -> None:
    for folder, needed in _by_disk(left).items():
        if (free := _free_bytes(folder)) < _DISK_MARGIN * needed:
            raise AristotelianError(
                f"The run needs about {size_in_words(needed)} under {folder.resolve()}, where {size_in_words(free)} "
                "is free. Free some space, work on a larger disk, or ask for fewer results, datasets or backbones."
                + _quick_advice(left)
            )


def check_memory(left: Forecast) -> None:
    if (free := 1e6 * free_memory_mb()) < _MEMORY_MARGIN * left.memory_bytes:
        raise AristotelianError(
            f"The run's largest job needs up to {size_in_words(left.memory_bytes)} of memory, and "
            f"{size_in_words(free)} is free. Close other programs, or use a larger machine.{_quick_advice(left)}"
        )


def _quick_advice(left: Forecast) -> str:
    return " `--config quick=true` draws the episodes from small pools." if left.may_be_quicker else ""


def _by_disk(left: Forecast) -> dict[Path, float]:
    """Sum the bytes needed on each disk, which is named by the first of the run's folders that lies on it."""
    names: dict[int, Path] = {}
    needed: dict[Path, float] = {}
    for folder, size in ({"data": 0.0} | left.disk_bytes).items():
        name = names.setdefault(_nearest(Path(folder)).stat().st_dev, Path(folder))
        needed[name] = needed.get(name, 0) + size
    return needed


def _nearest(folder: Path) -> Path:
    return next(path for path in (folder, *folder.parents) if path.exists())


def _probe(study: Study) -> dict[str, Any]:
    machine = _trial(f"torch on the device {study.device!r}", "devices.probe", study.device, study.precision)
    if "error" in machine:
        raise AristotelianError(machine["error"])
    return machine


def _with_int8(machine: dict[str, Any]) -> dict[str, Any]:
    """Add how many times as fast int8 is as the product that was timed."""
    return machine | {
        "int8_speedup": _trial("int8", "openvino.probe", "bf16" if machine["precision"] == "bf16" else "fp32")
    }


def _trial(subject: str, module: str, *arguments: str) -> Any:
    """Run a module of `backbones` in a process of its own, and give the JSON that it prints last."""
    command = [PYTHON, "-P", "-m", f"aristotelian.backbones.{module}", *arguments]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        # A traceback's frames are indented. What is left is the error itself, which may have several lines.
        lines = [line for line in done.stderr.splitlines() if line.strip() and not line.startswith((" ", "Traceback"))]
        summary = f"A trial run of {subject} failed with exit status {done.returncode}."
        raise AristotelianError("\n".join([summary, *lines]))
    return json.loads(done.stdout.strip().rpartition("\n")[2])


def _free_bytes(folder: Path) -> int:
    return shutil.disk_usage(_nearest(folder)).free
