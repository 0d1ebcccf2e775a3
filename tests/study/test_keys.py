"""A change leads to new paths for exactly the files that it can affect."""

import shutil
from pathlib import Path

import pytest
from support import standins, studies

from aristotelian.study.config.load import load_study
from aristotelian.study.dag.graph import Graph
from aristotelian.study.dag.score_nodes import all_scores

CHOICE = {"sweeps", "selections", "encoders", "all_way", "episodic"}
FEATURES = {"features/sweep", "features/all_way", "features/episodic"}
EPISODES = {"plans/episodic", "features/episodic", "encoders", "episodic"}


def paths(changes=()):
    graph = studies.graph_of(changes)
    all_scores(graph)
    return set(graph.nodes)


def kind(path):
    parts = Path(path).parts
    if parts[1] != "studies":
        return parts[1]
    experiments = [part.split("-")[0] for part in parts if part.endswith(("-test", "-validation"))]
    return "/".join([parts[3], *experiments])


@pytest.mark.parametrize(
    ("changes", "redone"),
    [
        ({"device": "cuda", "results": "elsewhere", "ridge": "1e-2"}, set()),
        ({"episodic.n_neighbors": 3}, {"episodic"}),
        ({"all_way.metrics": ["cosine"], "all_way.lda": False}, {"all_way"}),
        ({"episodic.layer": "norm"}, {"selections", "encoders", "episodic"}),
        ({"pooling": "cls"}, CHOICE),
        ({"ridge": 0.1}, CHOICE),
        ({"covariance": "pooled"}, CHOICE),
        ({"sweep.n_words": [3]}, CHOICE),
        ({"stage3_components": 3}, CHOICE),
        ({"episodic.episodes": 13}, EPISODES),
        ({"episodic.shots": [1, 4]}, EPISODES),
        ({"episodic.views": 1}, EPISODES),
        ({"all_way.trials": 3}, {"plans/all_way", "features/all_way", "encoders", "all_way"}),
        ({"selection": "test"}, CHOICE | {"plans/sweep", "features/sweep"}),
        ({"image_size": 48}, CHOICE | FEATURES),
        ({"precision": "bf16"}, CHOICE | FEATURES),
        ({"backbones.toy-vit.width": 8}, CHOICE | FEATURES | {"weights"}),
        ({"seed": 1}, CHOICE | FEATURES | {"plans/sweep", "plans/all_way", "plans/episodic"}),
    ],
)
def test_a_setting_redoes_what_it_bears_on_and_no_more(changes, redone):
    assert {kind(path) for path in paths(changes) - paths()} == redone


@pytest.mark.parametrize(
    ("changes", "name"),
    [
        ({"episodic.datasets": ["fc100", "mini_imagenet"]}, "fc100"),
        ({"sweep.backbones": ["toy-resnet"]}, "toy-resnet"),
    ],
)
def test_adding_a_dataset_or_backbone_adds_only_its_own_files(changes, name):
    assert paths() < paths(changes)
    assert all(name in path or kind(path) == "raw" for path in paths(changes) - paths())


def test_parts_change_no_key():
    assert {Path(path).name for path in paths({"parts": 2}) - paths()} == {"part1of2", "part2of2"}
    assert {Path(path).parent for path in paths({"parts": 2})} == {Path(path).parent for path in paths()}


@pytest.mark.parametrize(
    ("module", "redone"),
    [
        ("method/paper/votes.py", CHOICE),
        ("protocols/evaluate.py", CHOICE),
        ("method/builtin/knn.py", set()),
        ("backbones/catalog.py", set()),
        ("report/figures/canvas.py", set()),
        ("features/extract.py", CHOICE),
    ],
)
def test_an_edit_to_the_scoring_packages_redoes_the_scores_alone(tmp_path, monkeypatch, module, redone):
    before = paths()
    package = shutil.copytree(standins.ROOT / "src/aristotelian", tmp_path / "aristotelian")
    (package / module).write_text((package / module).read_text() + "# Edited.\n")
    monkeypatch.setattr("aristotelian.study.methods.imports.PACKAGE", package)
    assert {kind(path) for path in paths() - before} == redone


def test_a_folder_of_weights_counts_by_content_and_is_read_once(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder in ("one", "two"):
        standins.write_files(tmp_path / folder, {"config.json": b"{}", "model.safetensors": b"first"})

    def key(folder):
        return studies.graph_of({"backbones.resnet18.weights": folder}).weights("resnet18").key

    first = key("one")
    assert key("two") == first
    (tmp_path / "two/model.safetensors").write_bytes(b"second")
    assert key("two") != first
    monkeypatch.delattr("aristotelian.digests.file_digest")
    assert key("one") == first


@pytest.mark.parametrize(
    ("backbone", "options", "key"),
    [
        ("vgg16", {}, "bda0163f06031b77"),
        ("timm/vgg16.tv_in1k", {}, "4b1432989a245790"),
        ("vgg16", {"revision": "b8d8aa2dd860af9233c8c67385a8097fd6c35d3f"}, "5708d2a7f90049e3"),
        ("timm/vit_large_patch16_224.augreg_in21k_ft_in1k", {}, "7038151dffac7a0f"),
        ("vit-large", {}, "be5f2a5b8e6c6f1b"),
    ],
)
def test_features_keep_the_keys_that_the_first_release_stored_them_under(backbone, options, key):
    config = {"name": "x", "all_way": {"datasets": "digits", "backbones": backbone}, "backbones": {backbone: options}}
    assert Graph(load_study(config), standins.ROOT).features("digits", backbone, "all_way")[0].key == key
