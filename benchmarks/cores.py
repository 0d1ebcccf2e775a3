"""Measure what asking for more cores than the machine has costs: `make bench-cores`.

Each run is the whole demo in a folder of its own, in the order A B B A, so that a drift in speed favours neither.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd

from aristotelian.backbones.hardware import choose_device, describe_machine
from aristotelian.storage import write_text

ROOT = Path(__file__).parents[1]


def seconds(cores: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        command = [Path(sys.executable).with_name("aristotelian"), "run", "demo"]
        subprocess.run([*command, "download"], cwd=folder, check=True, capture_output=True)
        started = time.perf_counter()
        subprocess.run([*command, "--", "--cores", str(cores)], cwd=folder, check=True, capture_output=True)
        return time.perf_counter() - started


def main() -> None:
    real = os.cpu_count() or 1
    runs = pd.DataFrame({"cores": cores, "seconds": seconds(cores)} for cores in (real, 4 * real, 4 * real, real))
    table = runs.groupby("cores", as_index=False)["seconds"].mean()
    table["ratio"] = table["seconds"] / table["seconds"][0]
    table = table.round({"seconds": 1, "ratio": 2}).assign(hardware=describe_machine(choose_device("auto"))["hardware"])
    write_text(ROOT / "results/benchmarks/cores.csv", table.to_csv(index=False, lineterminator="\n"))
    print(table.to_string(index=False))


if __name__ == "__main__":
    main()
