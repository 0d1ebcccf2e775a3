"""Measure how time and memory follow the size of the work, on made-up images and random weights: `make bench-scale`.

Each case is a process of its own, in a scratch folder that needs 20 GB free and fills 9.
"""

import json
import os
import sys
import tempfile
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
from measuring import ROOT, measure, publish

from aristotelian.storage import file_digest, write_text

SIDE = 224
IMAGES = {"train": 27_000, "val": 1000, "test": 1000}
# Backbone, image size and images. A shard's features are the same size at any image size, and activations are not.
EXTRACTIONS = (
    ("resnet18", 112, 500),
    ("resnet18", 112, 5000),
    ("dinov2-large", 224, 25),
    ("dinov2-large", 14, 25),
    ("dinov2-large", 14, 1500),
)


def write_archive(path: Path) -> None:
    """A MedMNIST archive of over 4 GB, written an image at a time, and the receipt of a download."""
    random = np.random.default_rng(0)
    path.parent.mkdir(parents=True)
    with zipfile.ZipFile(path, "w") as archive:
        for split, count in IMAGES.items():
            with archive.open(f"{split}_labels.npy", "w") as member:
                np.save(member, (np.arange(count) % 2).astype(np.uint8)[:, None])
            with archive.open(f"{split}_images.npy", "w", force_zip64=True) as member:
                header = {"descr": "|u1", "fortran_order": False, "shape": (count, SIDE, SIDE, 3)}
                np.lib.format.write_array_header_1_0(member, header)
                for _ in range(count):
                    member.write(random.bytes(SIDE * SIDE * 3))
    write_text(path.with_name(f"{path.name}.sha256"), file_digest(path))


def snakemake(folder: Path, *arguments: str | Path) -> dict[str, float]:
    """The wall time of a run, and the peak memory of the largest process in it."""
    command = [sys.executable, "-m", "snakemake", *arguments, "--snakefile", ROOT / "Snakefile", "--cores", "all"]
    return measure(command, folder)


def study_file(folder: Path, backbone: str, size: int, passes: int) -> Path:
    sizes = {"unlabelled_per_class": passes * 2 // 5, "labelled_per_class": 10, "evaluated": passes // 5}
    study = {"name": "scale", "image_size": size, "precision": "fp32", "device": "cpu"}
    study["backbones"] = {"random": {"base": backbone, "weights": "random"}}
    study["all_way"] = {"datasets": ["pathmnist"], "backbones": ["random"], "layer": "block8"} | sizes
    write_text(folder / "study.json", json.dumps(study))
    return folder / "study.json"


def main() -> None:
    os.environ["ARISTOTELIAN_FORK"] = "0"  # A forked job is no child of the run, so its memory would not be counted.
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        # With its hooks, a dry run would also time torch for the forecast.
        dag = snakemake(folder, "--dry-run", "--no-hooks", "--configfile", ROOT / "config.yaml")
        rows = [{"case": "the paper's DAG", "size": "16 datasets, 11 backbones"} | dag]
        write_archive(archive := folder / "data/raw/medmnist/pathmnist_224.npz")
        first = ("features", "--configfile", study_file(folder, *EXTRACTIONS[0]))
        store = snakemake(folder, *first, "--until", "image_store")
        rows.append({"case": "image store", "size": f"{archive.stat().st_size / 1e9:.1f} GB .npz"} | store)
        for backbone, size, passes in EXTRACTIONS:
            extraction = snakemake(folder, "features", "--configfile", study_file(folder, backbone, size, passes))
            rows.append({"case": f"extraction, {backbone}", "size": f"{passes} images at {size} px"} | extraction)
    publish("scale", pd.DataFrame(rows))


if __name__ == "__main__":
    main()
