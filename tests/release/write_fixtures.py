"""How `interface.json` and `stored.tar.xz` were made. It runs only against the code of the first release:

    mkdir ../first && git archive a87b20c | tar -x -C ../first
    PYTHONPATH=../first/src:tests python tests/release/write_fixtures.py ../first

Every image is made up. Never write these two files again with later code.
"""

import json
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
from contextlib import chdir
from dataclasses import replace
from pathlib import Path

import numpy as np
import yaml
from aristotelian.classifier.choice import Choice
from aristotelian.classifier.judge import Judge
from aristotelian.classifier.methods import Recipe
from PIL import Image
from support import interface, standins

from aristotelian import ImageClassifier

HERE, RELEASE = Path(__file__).parent.resolve(), Path(sys.argv[1]).resolve()
STUDY = {
    "name": "old",
    "image_size": 32,
    "precision": "fp32",
    "device": "cpu",
    "stage3_components": 8,
    "backbones": {"toy": {"base": "vit-base", "weights": "random", "depth": 2, "width": 16}},
    "datasets": {"breastmnist": {"resolution": 28}, "patterns": {"images": "patterns"}},
    "sweep": {"unlabelled": 24, "labelled_per_class": 3, "evaluated": 12, "n_components": [4], "n_words": [4]},
    "all_way": {"datasets": "breastmnist", "backbones": "toy", "labelled_per_class": 10, "trials": 2, "n_neighbors": 3},
    "episodic": {"datasets": "patterns", "backbones": "toy", "unlabelled": 12, "ways": 2, "shots": [1, 2]}
    | {"queries": 3, "episodes": 10, "views": 4, "n_neighbors": 3},
    "comparison": {"methods": ["knn", "nearest_mean", "logistic", "ours"]},
}
EARLY, LATE = ("stem", "mean"), ("block1", "mean")
RECIPES = {
    "ridge": Recipe("ridge", (EARLY, LATE)),
    "nearest_mean": Recipe("nearest_mean", (LATE,)),
    "fused": Recipe("fused", (EARLY, LATE)),
    "stage1": Recipe("dictionary", (LATE,), 1, "cosine"),
    "stage2": Recipe("dictionary", (LATE,), 2, "euclidean"),
    "stage3": Recipe("dictionary", (EARLY,), 3, "mahalanobis"),
}


def write_classes(folder, classes, count, seed):
    labels = np.repeat(classes, count)
    for number, (label, pixels) in enumerate(zip(labels, standins.pictures(labels, 12, seed), strict=True)):
        Path(folder, f"class{label}").mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(Path(folder, f"class{label}", f"{number:02}.png"))
    return sorted(Path(folder).glob("*/*"))


def snakemake(*words):
    command = [sys.executable, "-m", "snakemake", "--cores", "1", *words]
    return subprocess.run(command, cwd=RELEASE, check=True, capture_output=True, text=True).stdout


def write_interface():
    rules = re.findall(r"^\w+(?= \(|$)", snakemake("--list-rules"), re.MULTILINE)
    targets = re.findall(r"^results/\S+", snakemake("--summary"), re.MULTILINE)
    found = {"signatures": interface.signatures(), "commands": interface.commands()}
    found |= {"config": interface.config_defaults(RELEASE), "rules": sorted(rules), "targets": sorted(targets)}
    found["studies"] = sorted(path.stem for path in RELEASE.glob("studies/*.yaml"))
    lines = [f" {json.dumps(name)}: {json.dumps(value)}" for name, value in found.items()]
    (HERE / "interface.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


def write_study():
    files = {"medmnist/breastmnist.npz": standins.npz(standins.medmnist_arrays(classes=2))}
    standins.write_files(Path("mirror"), standins.with_sums(files))
    write_classes("patterns", range(6), 7, seed=0)
    Path("study.yaml").write_text(yaml.safe_dump(STUDY))
    command = ["env", "ARISTOTELIAN_MIRROR=mirror", Path(sys.executable).with_name("aristotelian"), "run", "study.yaml"]
    subprocess.run([*command, "--", "--cores", "2"], check=True)
    Path("results.txt").write_text("\n".join(sorted(path.name for path in Path("results/old").iterdir())))
    for path in (".snakemake", "data/digests", "data/studies/old/logs"):
        shutil.rmtree(path)
    for path in Path("results/old").iterdir():
        if path.suffix != ".csv":
            path.unlink()


def write_models():
    photos, queries = write_classes("photos", range(3), 5, seed=1), write_classes("queries", range(4), 2, seed=2)
    write_classes("more", [7], 5, seed=3)
    fitted, expected = ImageClassifier("resnet18", image_size=32), {}

    def keep(name):
        fitted.save(f"{name}.model")
        why = (loaded := ImageClassifier.load(f"{name}.model")).explain(queries[0])
        expected[name] = {
            "classes": loaded.classes_.tolist(),
            "method": loaded.method_,
            "estimate": loaded.estimate_,
            "probabilities": loaded.predict_proba(queries).tolist(),
            "unfamiliar": loaded.unfamiliar(queries).tolist(),
            "voted": why.voted,
            "neighbours": [[each.name, each.view] for each in why.neighbours],
        }

    def keep_with(name, recipe):
        examples = fitted._model.examples
        labels = np.searchsorted(fitted.classes_, examples.labels)
        judge = Judge.fit(Choice(recipe, {}), examples.features, labels, np.arange(len(labels)))
        fitted._adopt(replace(fitted._model, judge=judge))
        keep(name)

    fitted.fit(photos, [path.parent.name for path in photos])
    keep("chosen")
    for name, recipe in RECIPES.items():
        keep_with(name, recipe)
    # With one image a class, a model holds eight views of each.
    fitted.fit(photos[::10], [path.parent.name for path in photos[::10]])
    keep_with("views", RECIPES["stage2"])
    shutil.rmtree("photos")
    Path("expected.json").write_text(json.dumps(expected))


def anonymous(member):
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


write_interface()
with tempfile.TemporaryDirectory() as scratch, tarfile.open(HERE / "stored.tar.xz", "w:xz") as archive:
    for name, write in {"models": write_models, "study": write_study}.items():
        Path(scratch, name).mkdir()
        with chdir(Path(scratch, name)):
            write()
        archive.add(Path(scratch, name), name, filter=anonymous)
