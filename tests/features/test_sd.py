"""The pooling `sd` is stored only for the methods that read it, and costs a new study no further forward pass."""

from pathlib import Path

import numpy as np
import pytest
from support import studies

from aristotelian import AristotelianError
from aristotelian.backbones.backbone import Backbone
from aristotelian.datasets.store import ImageStore
from aristotelian.features import extract, shards
from aristotelian.features.reader import FeatureSet
from aristotelian.protocols.method_inputs import MethodInputs
from aristotelian.protocols.sampling.plan import Plan
from aristotelian.study.config.scope import Pair
from aristotelian.study.dag.score_nodes import scores_of
from aristotelian.study.dag.status import Status
from aristotelian.study.forecast.summary import describe, machine_for
from aristotelian.study.forecast.work_left import forecast
from aristotelian.study.methods import columns

PAIR = Pair("breastmnist", "toy-vit")
METHOD = """
from sklearn.linear_model import RidgeClassifier
from aristotelian import MethodSpec

def contenders(task):
    yield MethodSpec("spread", [("block1", {}), ("norm", "cls")], RidgeClassifier())
"""


@pytest.fixture(autouse=True)
def passes(tmp_path, monkeypatch):
    """The number of images in each call of the backbone."""
    studies.enter(tmp_path, monkeypatch)
    monkeypatch.setattr(shards, "ROWS", 16)
    counts, embed = [], extract.embed_pixels
    monkeypatch.setattr(extract, "embed_pixels", lambda *given: counts.append(len(given[1])) or embed(*given))
    return counts


def study(pooling='"sd"', **changes):
    """The graph, and the paths of the sweep's and the method's scores."""
    Path("spread.py").write_text(METHOD.format(pooling))
    graph = studies.graph_of({"comparison.methods": ["spread.py"], "comparison.validation": False} | changes)
    return graph, [node.path for node in (graph.scores(*PAIR, "sweep"), *scores_of(graph, "methods", PAIR))]


def left_of(graph, targets):
    status = Status(graph)
    return forecast(status, status.pending(targets))


def run(graph, targets):
    for path in targets:
        studies.make(graph, path)


def stored(pattern):
    return {path: path.read_bytes() for path in Path("data/studies/tiny/features").rglob(pattern)}


def plan_of(graph, experiment="all_way"):
    return Plan.load(studies.make(graph, graph.plan(PAIR.dataset, experiment)))


def feature_set(graph):
    parts = [Path(node.path) for node in graph.features(*PAIR, "all_way", with_sd=True)]
    return FeatureSet(parts, plan_of(graph))


@pytest.mark.parametrize("parts", [1, 2])
def test_a_new_study_embeds_each_image_once(passes, parts):
    graph, targets = study(parts=parts)
    plans = [plan_of(graph, experiment) for experiment in ("sweep", "all_way")]
    left = left_of(graph, targets)
    assert (left.passes, left.sd_passes) == (sum(map(len, plans)), 0)
    run(graph, targets)
    assert sum(passes) == len(np.union1d(*(plan.images for plan in plans)))
    features, store = feature_set(graph), ImageStore(Path(graph.store(PAIR.dataset).path))
    backbone = Backbone(graph.weights(PAIR.backbone).settings["backbone"], 32, "cpu", "fp32")
    expected = backbone.embed(list(store.read(plans[1].images)), pooling="sd")["block1"]
    assert features.read("block1", "sd") == pytest.approx(expected, abs=1e-4)
    assert MethodInputs(plans[1], {"": features}).task().poolings == ["mean", "cls"]


def test_it_is_added_to_features_that_were_stored_without_it(passes):
    run(*study('"mean"'))
    before = stored("shard*")
    assert not stored("sd-*")
    graph, targets = study()
    left = left_of(graph, targets)
    passes.clear()
    run(graph, targets)
    assert sum(passes) == left.passes == left.sd_passes == len(plan_of(graph))
    assert "add the pooling sd to features that were stored without it" in describe(
        graph.study, left, machine_for(graph.study, left, on_this_machine=False)
    )
    assert set(stored("shard*").values()) == set(before.values())


def test_a_damaged_shard_of_it_is_named_and_extracted_alone(passes):
    graph, targets = study()
    run(graph, targets)
    (part,) = graph.features(*PAIR, "all_way", with_sd=True)
    (shard := Path(part.path, "sd-shard00000.parquet")).write_bytes(b"damaged")
    with pytest.raises(AristotelianError, match=f"Delete {shard} and run again"):
        feature_set(graph).read("block1", "sd")
    shard.unlink()
    passes.clear()
    studies.make(graph, part)
    assert sum(passes) <= shards.ROWS
    assert feature_set(graph).read("block1", "sd").shape == (len(plan_of(graph)), 16)


@pytest.mark.parametrize(("pooling", "reads"), [('"SD".lower()', True), ('"mean" or "sd"', False)])
def test_a_method_is_asked_for_its_columns_whatever_its_source_says(pooling, reads):
    run(*study(pooling))
    assert bool(stored("sd-*")) == reads


def test_only_the_blends_of_the_built_in_methods_read_it():
    methods = ["knn", "logistic", "nearest_mean", "ours", "ridge", "search", "blend", "blend_turns"]
    assert columns.ask(studies.graph_of({"comparison.methods": methods}).study)[PAIR] == ["blend", "blend_turns"]
