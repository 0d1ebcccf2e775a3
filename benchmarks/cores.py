"""Measure what asking for more cores than the machine has costs: `make bench-cores`.

Each run is the demo at 56 px in a folder of its own, in the order A B B A, so that a drift in speed favours neither.
"""

import os
import tempfile
from pathlib import Path

import pandas as pd
from measuring import ARISTOTELIAN, measure, publish


def seconds(cores: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        measure([ARISTOTELIAN, "run", "demo", "download"], Path(folder))
        command = [ARISTOTELIAN, "run", "demo", "--", "--cores", cores, "--config", "image_size=56"]
        return measure(command, Path(folder))["seconds"]


def main() -> None:
    real = os.cpu_count() or 1
    runs = pd.DataFrame({"cores": cores, "seconds": seconds(cores)} for cores in (real, 4 * real, 4 * real, real))
    table = runs.groupby("cores", as_index=False)["seconds"].mean()
    publish("cores", table.assign(ratio=table["seconds"] / table["seconds"][0]).round({"seconds": 1, "ratio": 2}))


if __name__ == "__main__":
    main()
