"""A user's folder, random edits to it, and a check after each that the results are those of a fresh folder."""

import io
import os
import random
import re
import shutil
from contextlib import redirect_stdout, suppress
from functools import cache
from pathlib import Path

import numpy as np
import yaml
from PIL import Image

from aristotelian import AristotelianError
from aristotelian.cli import main
from aristotelian.datasets.download.fetch import download
from support import standins, studies

RAW = "medmnist/breastmnist.npz"
RESULTS = ("all_way", "comparison")
START = {
    "episodic": None,
    "all_way.datasets": ["breastmnist", "mine"],
    "datasets.mine": {"images": "photos"},
    "sweep.n_components": [4],
    "sweep.n_words": [4],
    "comparison": {"methods": ["head.py"], "validation": False},
}
SETTINGS = {
    "seed": [1, 42],
    "pooling": ["mean", "cls"],
    "image_size": [32, 48],
    "selection": ["validation", "test"],
    "ridge": [0.01, 1],
    "parts": [1, 2],
    "sweep.evaluated": [10, 20],
    "all_way.n_neighbors": [1, 3],
    "all_way.trials": [1, 2],
    "all_way.layer": [None, "block1"],
    "all_way.datasets": [["breastmnist"], ["mine", "breastmnist"]],
    "backbones.toy-vit.width": [8, 16],
}
IMPORTS = [
    "from helper import K",
    "from .helper import K",
    "from helpers import K",
    "K = __import__('hel' + 'per').K",
]
METHOD = """\
{}
from aristotelian import ConceptDictionary, MethodSpec

def contenders(task):
    yield MethodSpec("mine", [("{}", "mean")], ConceptDictionary(K, "euclidean", lda=False))
"""
# What a user brings. All else in the folder is made by the workflow.
INPUTS = ("study.yaml", "head.py", "helper.py", "helpers", "photos", "mirror")


@cache
def raw_files():
    """The dataset as it was, with its test labels flipped, and with other training images."""
    arrays = standins.medmnist_arrays(classes=2)
    changes = ({}, {"test_labels": 1 - arrays["test_labels"]}, {"train_images": 255 - arrays["train_images"]})
    return [standins.npz(arrays | change) for change in changes]


class Edits:
    """Each method whose name starts with `edit_` makes one kind of edit in the current folder."""

    def __init__(self, seed):
        self.random, self.settings, self.history = random.Random(seed), dict(START), []
        self._write_study()
        self._write_mirror(raw_files()[0])
        self._write_method(IMPORTS[seed % len(IMPORTS)], "norm")
        self._write_helpers(1)
        for label in "ab":
            for number in range(8):
                self._write_photo(Path("photos", label, f"{number}.bmp"))

    def make_one(self, kind=None):
        kind = kind or self.random.choice(
            [name.removeprefix("edit_") for name in dir(self) if name.startswith("edit_")]
        )
        self.history.append((kind, getattr(self, f"edit_{kind}")()))

    def edit_config(self):
        key = self.random.choice(list(SETTINGS))
        self.settings[key] = self.random.choice(SETTINGS[key])
        self._write_study()
        return key, self.settings[key]

    def edit_raw_file(self):
        present, path = Path("mirror", RAW).read_bytes(), Path("data/raw", RAW)
        self._write_mirror(self.random.choice([content for content in raw_files() if content != present]))
        way = self.random.choice(["deleted", "downloaded", "copied"])
        if way == "copied" and path.exists():
            shutil.copyfile(Path("mirror", RAW), path)
        else:
            shutil.rmtree("data/raw", ignore_errors=True)
        if way == "downloaded":
            download(path, name=RAW)
        return way

    def edit_photo(self):
        """Overwrite an image, add one, remove one or give one the other label."""
        label, other = self.random.sample("ab", 2)
        photos = sorted(Path("photos", label).iterdir())
        path, new = self.random.choice(photos), Path("photos", other, f"new{len(self.history)}.bmp")
        way = self.random.choice(["overwritten", "added", "removed", "moved"][: 4 if len(photos) > 6 else 2])
        if way == "removed":
            path.unlink()
        elif way == "moved":
            path.rename(new)
        else:
            self._write_photo(path if way == "overwritten" else new)
        return way, str(path)

    def edit_class_names(self):
        for old, new in ("ac", "ba", "cb"):
            Path("photos", old).rename(Path("photos", new))

    def edit_method(self):
        choices = self.random.choice(IMPORTS), self.random.choice(["block1", "norm"])
        self._write_method(*choices)
        return choices

    def edit_helper(self):
        present = int(Path("helper.py").read_text()[-1])
        self._write_helpers(self.random.choice([k for k in (1, 3, 5) if k != present]))

    def edit_by_deleting(self):
        path = self.random.choice(_outputs())
        shutil.rmtree(path) if path.is_dir() else path.unlink()
        return str(path)

    def edit_by_damaging(self):
        path = self.random.choice([path for path in _outputs() if path.is_file()])
        path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
        return str(path)

    def edit_by_pruning(self):
        prune()

    def _write_study(self):
        Path("study.yaml").write_text(yaml.safe_dump(studies.tiny(self.settings)))

    def _write_mirror(self, content):
        standins.write_files(Path("mirror"), standins.with_sums({RAW: content}))

    def _write_method(self, imports, layer):
        Path("head.py").write_text(METHOD.format(imports, layer))

    def _write_helpers(self, k):
        standins.write_files(Path(), dict.fromkeys(["helper.py", "helpers/__init__.py"], f"K = {k}".encode()))

    def _write_photo(self, path):
        """All have one size and one date, as after unpacking an archive."""
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(standins.pictures(np.array([ord(path.parent.name)]), 8, self.random.randrange(2**31))[0]).save(
            path
        )
        os.utime(path, (1e9, 1e9))


def prune():
    with redirect_stdout(io.StringIO()):
        main(["prune", "study.yaml", "--yes"])


def run_until_done(run):
    """Call `run`, and whenever it stops do as its message says. Each message must name a file."""
    for _ in range(12):
        try:
            return run()
        except AristotelianError as error:
            message = str(error)
        named = re.search(r"Delete (?:the folder )?(data/\S+)", message) or re.search(r"(data/\S+)", message)
        assert named, message
        if "aristotelian prune" in message:
            prune()
        else:
            assert "Delete" in message, message
            with suppress(FileNotFoundError):
                shutil.rmtree(named[1]) if Path(named[1]).is_dir() else Path(named[1]).unlink()
    raise AssertionError(f"The advice did not help: {message}")


def copy_inputs(folder):
    folder.mkdir()
    for name in INPUTS:
        (shutil.copytree if Path(name).is_dir() else shutil.copy)(name, folder / name)
    return folder


def _outputs():
    """Files and folders in a fixed order. Logs and benchmarks are there only after a run of Snakemake."""
    paths = [*Path("data").rglob("*"), *Path("results").rglob("*")]
    return sorted(path for path in paths if not {"logs", "benchmarks"} & set(path.parts))
