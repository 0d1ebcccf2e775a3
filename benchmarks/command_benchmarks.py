"""The benchmarks that time a whole process."""

import os
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from benchmark import Benchmark
from fit_costs import write_images
from measuring import ARISTOTELIAN, ROOT
from PIL import Image
from sklearn.datasets import load_sample_image

PHOTOS = 500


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


def predict_photos(backbone: str) -> Benchmark:
    """Label JPEGs of 12 megapixels, against copies of 224 px. They are tiled from real photos, for their detail."""
    run, random = partial(subprocess.run, check=True), np.random.default_rng(0)
    for number in range(PHOTOS):
        name = ("china", "flower")[number % 2]
        large, small = (Path(folder, name, f"{number}.jpg") for folder in ("large", "small"))
        for path in (large, small):
            path.parent.mkdir(parents=True, exist_ok=True)
        tiled = np.roll(np.tile(load_sample_image(f"{name}.jpg"), (8, 7, 1)), random.integers(0, 400, 2), (0, 1))
        (photo := Image.fromarray(tiled[:3024, :4032])).save(large, quality=90)
        photo.resize((224, 224), Image.Resampling.BICUBIC).save(small, quality=90)
    run([ARISTOTELIAN, "fit", "large", "--per-class", "4", "-o", "my.model", "--backbone", backbone])

    def labels(folder: str) -> list[str]:
        run([ARISTOTELIAN, "predict", "my.model", folder])
        return pd.read_csv("predictions.csv")["label"].tolist()

    def check(large: list[str], small: list[str]) -> None:
        assert large == small == sorted(["china", "flower"] * (PHOTOS // 2))

    return Benchmark(partial(labels, "large"), partial(labels, "small"), check, warm=False)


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
