"""`aristotelian init`: a folder for a study of one's own."""

import json
import re
import shlex
from pathlib import Path

import yaml

from aristotelian.errors import AristotelianError
from aristotelian.storage import write_text
from aristotelian.study.config.load import load_study
from aristotelian.study.config.packaged import WORKFLOW
from aristotelian.study.dag.graph import Graph
from aristotelian.study.dvc import OWN_NOTE, pipeline

_CONFIG = """\
# `aristotelian plan study.yaml` says what this would cost, and `aristotelian run study.yaml` runs it.
# As it stands it takes a few minutes, and downloads only the backbone. A key that is left out has the paper's value.
name: {name} # dvc.yaml has it in its paths: after a change, run `aristotelian pipeline study.yaml`.
selection: validation # Where layers are chosen. `test` replicates the paper, and inflates the accuracy.
image_size: 112 # The paper's is 224. A transformer needs a multiple of its patch size.
precision: auto # bf16 where the hardware has it, else fp32.
seed: 42 # It fixes the split of your own images.
# seeds: [1, 2, 3] # Repeats the draws. Tables then give the mean.

# Every layer is scored on a small sample, and the best goes on to the protocols below.
sweep:
  backbones: [] # Any to compare with the protocols' own, such as resnet50 or vit-base.
  unlabelled: 100 # Images that PCA and k-means are fitted on.
  labelled_per_class: 10
  evaluated: 80
  n_components: [16, 32] # The sizes that PCA tries.
  n_words: [16, 32] # The sizes that k-means tries.

# All classes at once.
all_way:
  datasets: [digits] # Or breastmnist, pathmnist and the other MedMNIST sets.
  backbones: [dinov2-small]
  unlabelled_per_class: 20
  labelled_per_class: 16
  evaluated: 150 # Remove this line to score the whole test split.
  trials: 3
  n_neighbors: 15
  metrics: [mahalanobis, euclidean, cosine]

# Few-shot episodes on unseen classes.
episodic:
  datasets: [] # digits_fs, cifar_fs, fc100, mini_imagenet or tiered_imagenet.
  backbones: [dinov2-small]
  shots: [1, 5]
  episodes: 600
  images_per_class: 40 # Remove this line to draw from every image.

# Other methods on the same features. This adds main_table.tex and learning_curves.pdf.
# comparison:
#   baseline: logistic (mean)
#   methods:
#     - logistic
#     - {{ method: knn, params: {{ n_neighbors: 5 }} }} # Or a file of your own, such as svm.py.
#     - {{ method: ridge, choose: {{ penalty: [0.1, 1, 10] }} }} # It is chosen on validation data.

# Options for a dataset or a backbone, by its name:
# datasets:
#   breastmnist: {{ resolution: 28 }}
#   mine: {{ images: labels.csv, group_column: patient }} # No patient is then in two splits.
# backbones:
#   dinov2-small: {{ weights: path/to/a/folder }}
"""

_NEXT = """\
Wrote {files} in {folder}. Edit study.yaml, and then:
  cd {folder}
  aristotelian run study.yaml
To keep its history with git and DVC:
  git init && dvc init && dvc config core.analytics false
  dvc repro && git add . && git commit"""


def main(folder: Path) -> None:
    name = re.sub(r"[^\w.-]+", "-", folder.resolve().name).strip("_-.") or "study"
    config = _CONFIG.format(name=json.dumps(name, ensure_ascii=False))
    graph = Graph(load_study(yaml.safe_load(config)), WORKFLOW)
    files = {
        "study.yaml": config,
        "dvc.yaml": pipeline(graph, "study.yaml", ".", note=OWN_NOTE, in_checkout=False),
        ".gitignore": "/.snakemake/\n/data/\n",
        ".dvcignore": ".*.tmp\n",
    }
    if taken := [file for file in files if (folder / file).exists()]:
        raise AristotelianError(f"{folder} already has {', '.join(taken)}. Nothing was written: name a new folder.")
    for file, text in files.items():
        write_text(folder / file, text)
    print(_NEXT.format(files=", ".join(files), folder=shlex.quote(str(folder))))
