"""A study with tiny random-weight backbones, and a way to run its scripts without a process for each."""

import copy
import runpy
import shutil
from contextlib import nullcontext
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

from aristotelian.features import parts
from aristotelian.study.config.load import load_study
from aristotelian.study.dag.graph import Graph
from aristotelian.study.dag.result_nodes import result_files, result_nodes
from aristotelian.study.dag.status import Status
from aristotelian.study.dag.steps import STEPS
from aristotelian.study.methods import columns
from support import standins

TINY = {
    "name": "tiny",
    "image_size": 32,
    "precision": "fp32",
    "device": "cpu",
    "stage3_components": 8,
    "backbones": {
        "toy-vit": {"base": "vit-base", "weights": "random", "depth": 2, "width": 16},
        "toy-resnet": {"base": "resnet18", "weights": "random"},
    },
    "datasets": {"breastmnist": {"resolution": 28}, "retinamnist": {"resolution": 28}},
    "sweep": {
        "unlabelled": 30,
        "labelled_per_class": 4,
        "evaluated": 20,
        "n_components": [4, 8],
        "n_words": [4, 64],
    },
    "all_way": {
        "datasets": ["breastmnist"],
        "backbones": ["toy-vit"],
        "labelled_per_class": 10,
        "trials": 2,
        "n_neighbors": 3,
    },
    "episodic": {
        "datasets": ["mini_imagenet"],
        "backbones": ["toy-vit"],
        "unlabelled": 20,
        "queries": 3,
        "episodes": 12,
    },
}


def tiny(changes=()):
    """The tiny study's config, with `{"dotted.key": value}` changed."""
    config = copy.deepcopy(TINY)
    for key, value in dict(changes).items():
        *parents, name = key.split(".")
        section = config
        for parent in parents:
            section = section.setdefault(parent, {})
        section[name] = value
    return config


def graph_of(changes=()):
    return Graph(load_study(tiny(changes)), standins.ROOT)


@cache
def mirror_files():
    return {
        "medmnist/breastmnist.npz": standins.npz(standins.medmnist_arrays(classes=2)),
        "medmnist/retinamnist.npz": standins.npz(standins.medmnist_arrays(grey=False)),
        **standins.mini_imagenet_contents(),
        **standins.tiered_imagenet_contents(),
        **standins.cifar_files(),
    }


def enter(folder, monkeypatch, files=()):
    """Work in `folder`, with a mirror of the stand-in datasets in which `files` replace their namesakes."""
    standins.write_files(folder / "mirror", standins.with_sums(mirror_files() | dict(files)))
    monkeypatch.setenv("ARISTOTELIAN_MIRROR", str(folder / "mirror"))
    monkeypatch.setattr("aristotelian.study.dag.status.reading_sd", columns.ask)  # A new process would take seconds.
    monkeypatch.chdir(folder)


class Files(SimpleNamespace):
    """A rule gives an empty list for an input that its job does not have."""

    def __getattr__(self, name):
        return []


def run_script(name, inputs, outputs, **params):
    snakemake = SimpleNamespace(params=SimpleNamespace(**params), threads=1)
    with patch("aristotelian.study.jobs.job.job", lambda *_, **__: nullcontext((Files(**inputs), Files(**outputs)))):
        runpy.run_path(str(standins.ROOT / f"workflow_scripts/{name}.py"), {"snakemake": snakemake}, "__main__")


def make(graph, node):
    """Make a node's file, and first all that it needs."""
    path = Path(node if isinstance(node, str) else node.path)
    node = graph.nodes.get(path.as_posix())
    if parts.is_finished(path) if path.name.startswith("part") else path.exists():
        return path
    inputs = {
        name: make(graph, value) if isinstance(value, str) else [make(graph, each) for each in value]
        for name, value in Status(graph).inputs(node).items()
    }
    if node.rule == "extract":
        parts.keep_shards(path, node.settings["part"], node.settings["parts"])
        shutil.rmtree(path, ignore_errors=True)
    outputs = dict.fromkeys([STEPS[node.rule].makes, "scores", "index", "receipt"], path)
    reusable = graph.feature_sets.get((node.wildcards.get("dataset"), node.wildcards.get("backbone")))
    run_script(node.rule, inputs, outputs, settings=node.settings, reusable=reusable)
    return path


def render(graph, name):
    """A result's files, by suffix."""
    node, files = result_nodes(graph)[name], {Path(path).suffix[1:]: Path(path) for path in result_files(graph, name)}
    for other in dict.fromkeys(Path(path).stem for path in node.inputs["results"]):
        render(graph, other)
    inputs = {kind: [make(graph, path) for path in paths] for kind, paths in node.inputs.items()}
    run_script("render", inputs, files | {"stamp": Path(node.path)}, settings=node.settings, key=node.key)
    return files
