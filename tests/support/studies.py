"""A study with tiny random-weight backbones, and a way to run its steps without a process for each."""

import copy
from functools import cache
from pathlib import Path

from aristotelian.report.render import write_result
from aristotelian.study.config.load import load_study
from aristotelian.study.dag.graph import Graph
from aristotelian.study.dag.result_nodes import result_files, result_nodes
from aristotelian.study.dag.steps import STEPS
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
    monkeypatch.chdir(folder)


def make(graph, node):
    """Make a node's file, and first all that it needs."""
    path = Path(node if isinstance(node, str) else node.path)
    if path.exists():
        return path
    if path.parts[1] == "raw":
        STEPS["download"].load()(path, name="/".join(path.parts[2:]))
        return path
    node = graph.nodes[path.as_posix()]
    inputs = {
        name: make(graph, value) if isinstance(value, str) else [make(graph, each) for each in value]
        for name, value in node.inputs.items()
    }
    threads = {"threads": 1} if node.step in ("features", "sd") else {}
    STEPS[node.step].load()(path, **inputs, **node.settings, **threads)
    return path


def render(graph, name):
    """A result's files, by suffix."""
    node, outputs = result_nodes(graph)[name], [Path(path) for path in result_files(graph, name)]
    scores = [make(graph, path) for path in node.inputs["scores"]]
    others = [
        path
        for other in dict.fromkeys(Path(path).stem for path in node.inputs["results"])
        for path in render(graph, other).values()
    ]
    committed = [Path(path) for path in node.inputs["committed"]]
    write_result(outputs, Path(node.inputs["published"]), scores, others, committed, **node.settings)
    return {path.suffix[1:]: path for path in outputs}
