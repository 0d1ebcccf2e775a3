"""What the benchmarks share: a process's time and memory, and the table that each writes."""

import argparse
import os
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from aristotelian.storage import write_text

ROOT = Path(__file__).parents[1]
RESULTS = ROOT / "results/benchmarks"
ARISTOTELIAN = Path(sys.executable).with_name("aristotelian")


def measure(command: Sequence[object], folder: Path, environment: dict[str, str] | None = None) -> dict[str, float]:
    """The wall time of a command, and the peak memory of the largest process in it."""
    started = time.perf_counter()
    with (folder / "output.txt").open("w") as output:
        process = subprocess.Popen(list(map(str, command)), cwd=folder, env=environment, stdout=output, stderr=output)
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit((folder / "output.txt").read_text())
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return {"seconds": round(time.perf_counter() - started, 1), "peak_mb": round(peak_bytes / 1e6)}


def hardware(device: str = "cpu") -> str:
    # Only now, because on Linux a child's peak memory starts from its parent's.
    from aristotelian.backbones.devices.choice import choose_device
    from aristotelian.backbones.devices.hardware import describe_machine

    return describe_machine(choose_device(device))["hardware"]


def folders_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("folders", type=Path, help="the folder that holds the image sets")
    return parser


def publish(name: str, table: pd.DataFrame) -> None:
    table = table if "hardware" in table else table.assign(hardware=hardware())
    write_text(RESULTS / f"{name}.csv", table.to_csv(index=False, lineterminator="\n"))
    print(table.to_string(index=False))
