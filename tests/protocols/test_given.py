"""What an entry of a comparison is given besides its examples, on a tiny study with a tiny CLIP."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import studies
from support.two_towers import write_two_towers

from aristotelian import AristotelianError
from aristotelian.backbones.hub.text_tower import embed_names
from aristotelian.features.reader import FeatureSet
from aristotelian.features.shards import MANIFEST
from aristotelian.protocols.sampling.plan import FORMAT, Plan
from aristotelian.study.config import scope
from aristotelian.study.dag.score_nodes import all_scores, scores_of
from aristotelian.study.dag.status import Status
from aristotelian.study.dag.targets import files_behind

SPY = """
import numpy as np
from sklearn.dummy import DummyClassifier
from aristotelian import MethodSpec

class Spy(DummyClassifier):
    def fit(self, X, y, **given):
        np.savez("fit.npz", X=X, **given)
        return super().fit(X, y)

def contenders(task):
    yield MethodSpec("spy", [*task.embeddings, ("block1", "sd")], Spy())
"""
ALL = ["copies", "names", "unlabelled"]


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    studies.enter(tmp_path, monkeypatch)
    write_two_towers(Path("clip"), "clip")
    Path("spy.py").write_text(SPY)


def graph_of(*entries, **changes):
    clip = {"base": "someone/clip", "weights": "clip"}
    study = {"comparison.methods": list(entries), "comparison.validation": False, "backbones.clip": clip}
    return studies.graph_of(study | {"episodic.datasets": ["cifar_fs"], "episodic.views": 1} | changes)


def last_fit(graph, dataset):
    (node,) = scores_of(graph, "methods", scope.Pair(dataset, "toy-vit"))
    studies.make(graph, node)
    return np.load("fit.npz"), Path(graph.plan(dataset, scope.protocol_of(graph.study, dataset)).path)


def test_an_episode_gets_its_own_classes_names_and_another_backbones_features_of_its_own_images():
    graph = graph_of({"method": "spy.py", "given": ALL, "backbones": ["clip"]})
    fit, path = last_fit(graph, "cifar_fs")
    plan, classes = Plan.load(path), FORMAT.load_arrays(path)[1]["classes"]
    names = [classes[number] for number in plan.episodes.classes[-1]]
    assert fit["names"] == pytest.approx(embed_names(scope.backbone_spec(graph.study, "clip"), names, 8), abs=1e-5)
    other = FeatureSet([Path(node.path) for node in graph.features("cifar_fs", "clip", "episodic", True)], plan)
    assert (fit["X"][:, :8] == other.gather([("norm", "projected")], plan.labelled[-1].ravel())).all()
    assert (fit["copies"].shape, fit["unlabelled"].shape) == ((20 * 3, 2, 24), (20, 24))
    changes = fit["copies"][:, 1] - fit["copies"][:, 0]
    assert not changes[:, :8].any()
    assert changes[::3, 8:].any(axis=1).all()


def test_a_trials_unlabelled_images_leave_out_its_examples():
    graph = graph_of({"method": "spy.py", "given": ["unlabelled"]}, **{"all_way.labelled_per_class": 3})
    fit, path = last_fit(graph, "breastmnist")
    assert len(fit["unlabelled"]) == len(Plan.load(path).unlabelled) - 6 > 0
    assert not (fit["unlabelled"][:, None] == fit["X"]).all(axis=2).any()


def test_tables_say_which_results_used_names_or_unlabelled_images_whatever_their_label():
    informed = {"method": "informed", "backbones": ["clip"]}
    entries = informed | {"given": ["copies"]}, informed | {"given": ALL, "label": "mine"}
    files = studies.render(graph_of(*entries, **{"all_way": None}), "comparison")
    assert set(pd.read_csv(files["csv"])["method"]) == {
        "paper",
        "informed (with clip)",
        "informed (mine, with clip, class names, unlabelled images)",
    }
    assert "For informed (with clip): altered copies." in files["md"].read_text()


def test_a_new_description_reruns_only_the_names_and_their_method():
    entries = "knn", {"method": "informed", "given": ["copies", "names"], "backbones": ["clip"]}
    before, after = graph_of(*entries), graph_of(*entries, **{"datasets.breastmnist.class_names": {0: "malignant"}})
    for graph in (before, after):
        all_scores(graph)
    new = [(node.rule, node.wildcards["dataset"]) for path, node in after.nodes.items() if path not in before.nodes]
    assert sorted(new) == [("given", "breastmnist")] * 2 + [("method", "breastmnist")]


def test_the_target_features_has_what_is_given_so_that_scoring_needs_no_images():
    status = Status(graph_of({"method": "informed", "given": ["copies", "names"], "backbones": ["clip"]}))
    features = set(files_behind(status, ["features"]))
    needed = {
        node.path for node in status.pending(files_behind(status, ["scores"])) if node.rule in ("given", "extract")
    }
    assert needed <= features
    assert sum("/given/" in path for path in needed) == 6


@pytest.mark.parametrize(
    ("entry", "changes", "message"),
    [
        ({"method": "informed", "given": ["names"]}, {}, "toy-vit has no text tower"),
        ({"method": "knn", "given": ["copies"]}, {}, "for knn, `fit` takes no argument copies"),
        ({"method": "blend", "backbones": ["clip"]}, {}, "no column is read from clip"),
        ({"method": "informed", "backbones": ["clap"]}, {}, "clap.*clip"),
        (
            {"method": "informed", "given": ["names"], "backbones": ["clip"]},
            {"datasets.breastmnist.class_names": {"malignant": "a tumour"}},
            "label in class_names, 'malignant'",
        ),
    ],
)
def test_what_a_method_cannot_use_is_refused(entry, changes, message):
    with pytest.raises(AristotelianError, match=message):
        last_fit(graph_of(entry, **changes), "breastmnist")


def test_provenance_has_every_backbone_and_a_further_one_needs_no_cls_token():
    graph = graph_of({"method": "informed", "backbones": ["toy-resnet"]}, pooling="cls", episodic=None)
    assert list(json.loads(studies.render(graph, "provenance")["json"].read_text())["backbones"]) == [
        "toy-vit",
        "toy-resnet",
    ]


def test_features_that_were_stored_without_the_projected_embedding_are_not_read_in_its_place():
    graph = graph_of({"method": "informed", "backbones": ["clip"]})
    with pytest.MonkeyPatch.context() as earlier:
        earlier.setattr("aristotelian.backbones.hub.from_transformers._TEXT_TOWER", set())
        (part,) = (studies.make(graph, node) for node in graph.features("breastmnist", "clip", "all_way", True))
    manifest = MANIFEST.load_json(part / "manifest.json")
    MANIFEST.save_json(part / "manifest.json", {key: manifest[key] for key in manifest.keys() - {"text_tower"}})
    with pytest.raises(AristotelianError, match=r"features of clip .* `-R extract`"):
        last_fit(graph, "breastmnist")
