"""Time our extraction beside the other engines for a CPU, in one run: `make bench CASES=engines`.

Every side takes ready pixels to the mean of every layer. Each engine first tries its settings, and keeps the best.
"""

import json
import os
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from measuring import RESULTS, hardware, measure, publish

IMAGES = {"dinov2-small": 32, "vit-large-augreg": 8, "resnet50": 32}
ROUNDS, TRIAL_ROUNDS, MATRIX = 7, 2, 2048
# They make a newer processor compute as one with AVX2 alone does, though not at the same speeds.
AVX2_ALONE = {"ONEDNN_MAX_CPU_ISA": "AVX2", "ATEN_CPU_CAPABILITY": "avx2", "MKL_ENABLE_INSTRUCTIONS": "AVX2"}
ROWS = [
    *((name, precision) for name in IMAGES for precision in ("fp32", "bf16")),
    *((name, precision) for precision in ("int8", "int8, AVX2 alone") for name in ("dinov2-small", "vit-large-augreg")),
]
COLUMNS = ["backbone", "precision", "ours", "our_fp32", "openvino", "onnxruntime", "compiled", "plain", "limit"]


def seconds(work: Callable[[], object]) -> float:
    time.sleep(0.2)  # The last side's idle threads spin for a while.
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def quickest(settings: Iterator[Callable]) -> Callable:
    """The first call to each, which compiles or packs weights, does not count."""
    return min(settings, key=lambda work: min([seconds(work) for _ in range(1 + TRIAL_ROUNDS)][1:]))


def race(name: str, precision: str) -> dict[str, float]:
    """Give each side's images a second, and the median over the rounds of our ratio to the fastest other side."""
    import peers  # Only in the process of a row, since torch reads `AVX2_ALONE` as it is imported.
    from extracting import agree

    pixels = peers.crops(IMAGES[name])
    sides, exact = {"ours": peers.ours(name, precision, pixels)}, peers.ours(name, "fp32", pixels)
    if precision == "int8":
        sides["our_fp32"] = exact
    else:
        sides |= {engine: quickest(settings) for engine, settings in peers.engines(name, precision, pixels).items()}
    expected = dict(enumerate(exact()))
    for work in sides.values():
        agree(expected, work(), precision)
    others, (products, share) = list(sides)[1:], peers.matrix_products(name, precision, len(pixels), MATRIX)
    sides["limit"] = quickest(products)
    times = pd.DataFrame([{side: seconds(work) for side, work in sides.items()} for _ in range(ROUNDS)])
    ratios = times[times[others].median().idxmin()] / times["ours"]
    times["limit"] /= share
    low, ratio, high = np.percentile(ratios, [25, 50, 75])
    rates = (len(pixels) / times.median()).round(2).to_dict()
    return rates | {"ratio": round(ratio, 2), "ratio_q1": round(low, 2), "ratio_q3": round(high, 2)}


def main(has_bf16: bool) -> None:
    """Run each row in a process of its own. The rows from other hardware are kept as they were."""
    path, machine = RESULTS / "engines.csv", hardware()
    rows = [row for row in pd.read_csv(path).to_dict("records") if row["hardware"] != machine] if path.exists() else []
    for name, precision in ROWS:
        limited = precision.endswith("alone")
        if (precision == "bf16" and not has_bf16) or (limited and "AVX512" not in machine):
            continue
        with tempfile.TemporaryDirectory() as folder:
            command = [sys.executable, Path(__file__).resolve(), name, precision[:4]]
            measure(command, Path(folder), os.environ | (AVX2_ALONE if limited else {}))
            row = json.loads(Path(folder, "row.json").read_bytes())
        rows.append({"backbone": name, "precision": precision, "hardware": machine} | row)
        publish("engines", pd.DataFrame(rows, columns=[*COLUMNS, "ratio", "ratio_q1", "ratio_q3", "hardware"]))


if __name__ == "__main__":
    Path("row.json").write_text(json.dumps(race(*sys.argv[1:])))
