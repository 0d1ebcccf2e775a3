"""Write `models-0.1.0.tar.xz`. It runs only against the code of version 0.1.0:

    mkdir ../released && git archive d147f92 | tar -x -C ../released
    PYTHONPATH=../released/src python tests/release/write_models.py

Every image is made up. Never write the archive again with later code.
"""

import json
import shutil
import tarfile
import tempfile
from contextlib import chdir
from pathlib import Path

import numpy as np
from PIL import Image

from aristotelian import ImageClassifier
from aristotelian.cli import main

ARCHIVE = Path(__file__).resolve().with_name("models-0.1.0.tar.xz")
MODELS = {
    "default": [],
    "groups": ["--group-pattern", r"/(\d)-", "--method", "ridge", "--resize", "pad"],
    "paper": ["--method", "paper", "--resize", "crop"],
}


def write_classes(folder, classes, count, seed):
    """Write noisy copies of one wide pattern for each class. A name starts with its group, which has two images."""
    random = np.random.default_rng(seed)
    for label in classes:
        pattern = np.random.default_rng(label).integers(0, 200, (3, 4, 3)).repeat(4, 0).repeat(4, 1)
        Path(folder, f"class{label}").mkdir(parents=True)
        for number in range(count):
            pixels = (pattern + random.integers(0, 56, pattern.shape)).astype(np.uint8)
            Image.fromarray(pixels).save(Path(folder, f"class{label}", f"{number // 2}-{number}.png"))
    return sorted(Path(folder).glob("*/*"))


def behaviour(model, queries):
    why = model.explain(queries[0])
    return {
        "parameters": model.get_params(),
        "classes": model.classes_.tolist(),
        "method": model.method_,
        "estimate": model.estimate_,
        "balanced_estimate": model.balanced_estimate_,
        "probabilities": model.predict_proba(queries).tolist(),
        "unfamiliar": model.unfamiliar(queries).tolist(),
        "voted": why.voted,
        "neighbours": [[each.name, each.view] for each in why.neighbours],
        "contributions": why.contributions and why.contributions.shown,
        "doubts": model.audit().set_index("path")["doubt"].to_dict(),
    }


with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
    write_classes("photos", range(3), 5, seed=1)
    write_classes("more", [7], 5, seed=3)
    queries, expected = write_classes("queries", range(4), 2, seed=2), {}
    for name, flags in MODELS.items():
        main(["fit", "photos", "-o", f"{name}.model", "--backbone", "resnet18", "--image-size", "32", *flags])
        Path(f"{name}.model.html").unlink()
        expected[name] = behaviour(ImageClassifier.load(f"{name}.model"), queries)
    shutil.rmtree("photos")
    Path("expected.json").write_text(json.dumps(expected))
    with tarfile.open(ARCHIVE, "w:xz") as archive:
        archive.add(".", "models", filter=lambda member: member.replace(uid=0, gid=0, uname="", gname="", deep=False))
