"""Make Table 3 from an empty folder under a cap of 8 GB, first quickly and then in full: `make bench-table3`.

The files have the publishers' formats and numbers of images and classes, and hold noise. miniImageNet's are as large
as the real ones. tieredImageNet's pictures have 8 px, and those of its largest file are padded to the real ones' size.
The backbone is one random block of ViT-L/16's width at 16 px, and the sweep tries only its largest sizes.
It needs Linux, and 40 GB free in a scratch folder, of which it fills 25.
"""

import io
import os
import pickle
import re
import resource
import sys
import tempfile
import threading
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import yaml
from measuring import ROOT, measure, publish
from PIL import Image

from aristotelian.datasets.catalog import DATASETS, read_class_splits
from aristotelian.datasets.store import SHORT_NAMES
from aristotelian.storage import file_digest, write_text

CAP = 8_000_000_000
COMMAND = ["snakemake", "--cores", "8", "results/table3.csv"]
# The publisher's three files have 12.9 GB for 779,165 pictures.
PNG_BYTES = 16_556
BATCH = 1000


def write_mini_imagenet(folder: Path, random: np.random.Generator) -> None:
    classes = read_class_splits(ROOT / "data/splits/mini_imagenet.csv")
    for split in SHORT_NAMES:
        names = [row["class"] for row in classes if row["split"] == split]
        content = {
            "image_data": random.integers(256, size=(600 * len(names), 84, 84, 3), dtype=np.uint8),
            "class_dict": {name: list(range(600 * place, 600 * place + 600)) for place, name in enumerate(names)},
        }
        with (folder / f"mini-imagenet-cache-{split}.pkl").open("wb") as file:
            pickle.dump(content, file, protocol=2)  # Of all protocols, this one takes the most memory to read.


def write_tiered_imagenet(folder: Path, random: np.random.Generator) -> None:
    dataset = DATASETS["tiered_imagenet"]
    for name, images, classes in zip(SHORT_NAMES.values(), dataset.images, dataset.classes, strict=True):
        labels = {"label_specific": np.arange(images, dtype=np.int32) * classes // images}
        (folder / f"tiered-imagenet-{name}_labels.pkl").write_bytes(pickle.dumps(labels, protocol=2))
        with (folder / f"tiered-imagenet-{name}_images_png.pkl").open("wb") as file:
            file.writelines(pickled_pictures(images, PNG_BYTES if name == "train" else 0, random))


def pickled_pictures(count: int, size: int, random: np.random.Generator) -> Iterator[bytes]:
    """Yield one pickled list of PNG buffers, by joining the appends of short lists, so that it is never in memory."""
    start = pickle.dumps([], protocol=3).removesuffix(pickle.STOP)
    yield start
    for done in range(0, count, BATCH):
        buffers = []
        for pixels in random.integers(256, size=(min(BATCH, count - done), 8, 8, 3), dtype=np.uint8):
            Image.fromarray(pixels).save(png := io.BytesIO(), "PNG", compress_level=0)
            buffers.append(np.frombuffer(png.getvalue().ljust(size, b"\0"), np.uint8)[:, None])
        yield pickle.dumps(buffers, protocol=3)[len(start) : -len(pickle.STOP)]
    yield pickle.STOP


def write_mirror(mirror: Path) -> None:
    random = np.random.default_rng(0)
    for source, write in {"mini_imagenet": write_mini_imagenet, "tiered_imagenet": write_tiered_imagenet}.items():
        (mirror / source).mkdir(parents=True)
        write(mirror / source, random)
    sums = [f"{file_digest(path)}  {path.relative_to(mirror)}\n" for path in mirror.glob("*/*.pkl")]
    write_text(mirror / "SHA256SUMS", "".join(sums))


def write_config(folder: Path) -> None:
    config = yaml.safe_load((ROOT / "config.yaml").read_text())
    config["backbones"] = {"tiny": {"base": "vit-large-augreg", "weights": "random", "depth": 1}}
    for section in ("sweep", "all_way", "episodic"):
        config[section]["backbones"] = ["tiny"]
    config["sweep"] |= {"n_components": [512], "n_words": [512]}
    write_text(folder / "config.yaml", yaml.safe_dump(config | {"image_size": 16, "device": "cpu"}))


def peak_of_children(ended: threading.Event) -> int:
    """Sum the resident memory of this process's descendants twice a second, and give the largest sum."""
    peak = 0
    while not ended.wait(0.5):
        with suppress(psutil.NoSuchProcess):
            peak = max(peak, sum(child.memory_info().rss for child in psutil.Process().children(recursive=True)))
    return peak


def run(folder: Path, *options: str) -> dict[str, object]:
    earlier, ended = set(folder.glob("data/studies/paper/logs/extract/**/*.log")), threading.Event()
    with ThreadPoolExecutor(1) as watcher:
        together = watcher.submit(peak_of_children, ended)
        try:
            measured = measure([sys.executable, "-m", *COMMAND, "--snakefile", ROOT / "Snakefile", *options], folder)
        finally:
            ended.set()
    logs = "".join(path.read_text() for path in set(folder.glob("data/studies/paper/logs/extract/**/*.log")) - earlier)
    embedded, rows = np.array(re.findall(r"Embedding (\d+) of the (\d+) rows", logs), int).sum(axis=0)
    cells = pd.read_csv(folder / "results/table3.csv").query("source == 'this study'")
    counts = {"cells": len(cells), "passes": embedded, "copied": rows - embedded}
    return counts | {"largest_job_mb": measured["peak_mb"], "all_jobs_mb": round(together.result() / 1e6)}


def main() -> None:
    resource.setrlimit(resource.RLIMIT_DATA, (CAP, CAP))  # Each job inherits it, and cannot allocate more.
    with tempfile.TemporaryDirectory() as scratch:
        mirror, folder = Path(scratch, "mirror"), Path(scratch, "study")
        with ProcessPoolExecutor(1) as other:  # On Linux a child's peak memory starts from its parent's.
            other.submit(write_mirror, mirror).result()
        write_config(folder)
        # A forked job is no child of the run, so its memory would not be counted.
        os.environ |= {"ARISTOTELIAN_MIRROR": str(mirror), "ARISTOTELIAN_FORK": "0"}
        rows = [{"run": "quick=true"} | run(folder, "--config", "quick=true"), {"run": "then in full"} | run(folder)]
    publish("table3", pd.DataFrame(rows))


if __name__ == "__main__":
    main()
