"""Write `study-0.1.0.tar.xz`: a folder in which release 0.1.0 ran a study and saved its scores.

    mkdir ../released && git archive d147f92 | tar -x -C ../released
    PYTHONPATH=../released/src:../released/tests python tests/release/write_study_0_1_0.py

Every image is made up. Never write the file again with later code.
"""

import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
from contextlib import chdir
from pathlib import Path

import numpy as np
import yaml
from PIL import Image
from support import standins

ARCHIVE = Path(__file__).resolve().with_name("study-0.1.0.tar.xz")
STUDY = {
    "name": "old",
    "image_size": 32,
    "precision": "fp32",
    "device": "cpu",
    "parts": 2,
    "stage3_components": 8,
    "backbones": {"toy": {"base": "vit-base", "weights": "random", "depth": 2, "width": 16}},
    "datasets": {"breastmnist": {"resolution": 28}, "patterns": {"images": "patterns"}},
    "sweep": {"unlabelled": 24, "labelled_per_class": 3, "evaluated": 12, "n_components": [4], "n_words": [4]},
    "all_way": {"datasets": "breastmnist", "backbones": "toy", "labelled_per_class": 10, "trials": 2, "n_neighbors": 3},
    "episodic": {"datasets": "patterns", "backbones": "toy", "unlabelled": 12, "ways": 2, "shots": [1, 2]}
    | {"queries": 3, "episodes": 10, "views": 4, "n_neighbors": 3},
    "comparison": {"methods": ["knn", "blend"], "validation": False},
}


def write_study():
    files = {"medmnist/breastmnist.npz": standins.npz(standins.medmnist_arrays(classes=2))}
    standins.write_files(Path("mirror"), standins.with_sums(files))
    labels = np.repeat(range(6), 7)
    for number, (label, pixels) in enumerate(zip(labels, standins.pictures(labels, 12, 0), strict=True)):
        Path(f"patterns/class{label}").mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(f"patterns/class{label}/{number:02}.png")
    Path("study.yaml").write_text(yaml.safe_dump(STUDY))
    for name in ("run", "save"):
        command = [Path(sys.executable).with_name("aristotelian"), name, "study.yaml"]
        subprocess.run(command, env=os.environ | {"ARISTOTELIAN_MIRROR": "mirror"}, check=True)
    for path in (".snakemake", "data/digests", "data/studies/old/logs"):
        shutil.rmtree(path)
    for path in Path("results/old").iterdir():
        if path.suffix != ".csv":
            path.unlink()


with tempfile.TemporaryDirectory() as scratch, tarfile.open(ARCHIVE, "w:xz") as archive:
    with chdir(scratch):
        write_study()
    archive.add(scratch, "study", filter=lambda member: member.replace(uid=0, gid=0, uname="", gname="", deep=False))
