"""The benchmarks that time a whole process."""

import os
import subprocess
import sys
from functools import partial
from pathlib import Path

import pandas as pd
from benchmark import Benchmark
from fit_costs import write_images
from measuring import ARISTOTELIAN, ROOT


def predict_one(backbone: str, model: str = "my.model") -> Benchmark:
    run = partial(subprocess.run, check=True)
    write_images(Path("labelled"), images=8, classes=2, seed=0)
    run([ARISTOTELIAN, "fit", "labelled", "-o", "my.model", "--backbone", backbone])
    if model != "my.model":
        run([ARISTOTELIAN, "export", "my.model", "-o", model])

    def check(*_: object) -> None:
        assert ",class 1," in Path("predictions.csv").read_text()

    ours = partial(run, [ARISTOTELIAN, "predict", model, "labelled/class 1/1.png"])
    return Benchmark(ours, partial(run, [sys.executable, "-c", "import torch"]), check)


def predict_onnx(backbone: str) -> Benchmark:
    return predict_one(backbone, "model.onnx")


def demo(commit: str) -> Benchmark:
    """The demo as `commit` had it, run by our code and by that commit's, each from an empty folder on all cores."""
    earlier = Path("earlier").resolve()
    earlier.mkdir()
    archive = subprocess.check_output(["git", "-C", ROOT, "archive", commit])
    subprocess.run(["tar", "-x", "-C", earlier], input=archive, check=True)
    subprocess.run([sys.executable, "-m", "compileall", "-q", earlier / "src"], check=True)
    study = earlier / "studies/demo.yaml"
    subprocess.run([ARISTOTELIAN, "run", study, "download"], check=True)

    def run(folder: str, code: Path) -> Path:
        Path(folder).mkdir()
        environment = os.environ | {"PYTHONPATH": str(code / "src")}
        subprocess.run([ARISTOTELIAN, "run", study], cwd=folder, env=environment, check=True)
        return Path(folder, "results/demo")

    def check(*folders: Path) -> None:
        for name in ("sweep.csv", "all_way.csv", "episodic.csv"):
            pd.testing.assert_series_equal(*(pd.read_csv(folder / name)["accuracy"] for folder in folders))

    return Benchmark(partial(run, "ours", ROOT), partial(run, "theirs", earlier), check, rounds=1, warm=False)
