"""Time us beside the peers: `make bench`, or `make bench CASES="sweep early_exit"`.

Each case is a process of its own. The rows of other cases, and those from other hardware, are kept as they were.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from pkgutil import resolve_name

import engines
import pandas as pd
from measuring import RESULTS, hardware, measure, publish

from aristotelian.study.jobs.machine import count_gpus

# (case, backbone): (the function that makes its benchmark, that function's argument)
BENCHMARKS = {
    ("early_exit", "dinov2-small"): ("extraction_benchmarks:early_exit", "dinov2-small"),
    ("extract_gpu", "dinov2-large"): ("extraction_benchmarks:extract_gpu", "dinov2-large"),
    **{
        (f"episodes_{name}", ""): ("scoring_benchmarks:episodes", name)
        for name in ("euclidean", "cosine", "mahalanobis")
    },
    ("predict_one", "dinov2-small"): ("command_benchmarks:predict_one", "dinov2-small"),
    ("predict_onnx", "dinov2-small"): ("command_benchmarks:predict_onnx", "dinov2-small"),
    ("predict_photos", "dinov2-small"): ("command_benchmarks:predict_photos", "dinov2-small"),
    ("demo", ""): ("command_benchmarks:demo", "d147f92"),
    ("sweep", ""): ("scoring_benchmarks:sweep", 2),
    ("sweep_one_core", ""): ("scoring_benchmarks:sweep", 1),
}


def run(case: str, backbone: str) -> dict:
    """`ours` and `peer` are seconds. `peak_mb` is that of a process that holds both sides."""
    with tempfile.TemporaryDirectory() as folder:
        peak = measure([sys.executable, Path(__file__).resolve(), "--benchmark", case, backbone], Path(folder))
        ours, peer, precisions, machine = json.loads(Path(folder, "benchmark.json").read_bytes())
    times = {"ours": round(ours, 3), "peer": round(peer, 3), "ratio": round(peer / ours, 2)}
    about = {"case": case, "backbone": backbone, "our_precision": precisions[0], "peer_precision": precisions[1]}
    return about | times | {"peak_mb": peak["peak_mb"], "hardware": machine}


def has_bf16() -> bool:
    """Asked of another process, because on Linux a child's peak memory starts from its parent's."""
    probe = subprocess.check_output([sys.executable, "-m", "aristotelian.backbones.devices.probe", "cpu", "auto"])
    return json.loads(probe)["precision"] == "bf16"


def main(cases: list[str]) -> None:
    if strange := set(cases) - (known := {"engines", *(case for case, _ in BENCHMARKS)}):
        sys.exit(f"There is no case {strange.pop()}. Choose from: {', '.join(sorted(known))}.")
    path = RESULTS / "speed.csv"
    kept = pd.read_csv(path, keep_default_na=False).to_dict("records") if path.exists() else []
    rows = {(row["case"], row["backbone"], row["hardware"]): row for row in kept}
    for case, backbone in BENCHMARKS:
        if case in (cases or known):
            if case == "extract_gpu" and not count_gpus():
                print("extract_gpu: not measured, for want of a GPU")
                continue
            row = run(case, backbone)
            rows[case, backbone, row["hardware"]] = row
            publish("speed", pd.DataFrame(rows[key] for each in BENCHMARKS for key in sorted(rows) if key[:2] == each))
    if "engines" in (cases or known):
        engines.main(has_bf16())


if __name__ == "__main__":
    if sys.argv[1:2] == ["--benchmark"]:
        function, argument = BENCHMARKS[sys.argv[2], sys.argv[3]]
        benchmark, device = resolve_name(function)(argument), "cuda" if "gpu" in function else "cpu"
        Path("benchmark.json").write_text(json.dumps([*benchmark.run(), benchmark.precisions, hardware(device)]))
    else:
        main(sys.argv[1:])
