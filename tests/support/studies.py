"""A study with tiny random-weight backbones, and a way to run its steps without a process for each."""

import copy
from functools import cache, partial
from pathlib import Path

from aristotelian.backbones.weights import write_receipt
from aristotelian.comparison.ablations import write_ablations
from aristotelian.comparison.alignment import write_alignment
from aristotelian.comparison.contest import write_method
from aristotelian.config.load import load_study
from aristotelian.datasets.build import build_store
from aristotelian.datasets.download import download
from aristotelian.features.extract import extract
from aristotelian.pipeline.graph import Graph
from aristotelian.pipeline.results import result_files, result_nodes
from aristotelian.protocols.all_way import write_all_way
from aristotelian.protocols.encoders import write_encoders
from aristotelian.protocols.episodic import write_episodic
from aristotelian.protocols.sampling import write_plan
from aristotelian.protocols.selection import write_selection
from aristotelian.protocols.sweep import write_sweep
from aristotelian.report.render import write_result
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

_STEPS = {
    "weights": write_receipt,
    "images": build_store,
    "plans": write_plan,
    "features": partial(extract, threads=1),
    "sweeps": write_sweep,
    "selections": write_selection,
    "encoders": write_encoders,
    "all_way": write_all_way,
    "episodic": write_episodic,
    "methods": write_method,
    "ablations": write_ablations,
    "alignments": write_alignment,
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
        download(path, name="/".join(path.parts[2:]))
        return path
    node = graph.nodes[path.as_posix()]
    inputs = {
        name: make(graph, value) if isinstance(value, str) else [make(graph, each) for each in value]
        for name, value in node.inputs.items()
    }
    _STEPS[path.parts[3 if path.parts[1] == "studies" else 1]](path, **inputs, **node.settings)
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
