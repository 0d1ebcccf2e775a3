"""Committed scores depend on a setting exactly when the workflow would compute them again for it."""

import pytest
from support import studies

from aristotelian.study.committed.entries import all_entries, node_of, settings_of
from aristotelian.study.config.schema import SECTIONS

BASE = {"comparison.methods": ["knn"], "episodic.every_layer": True, "sweep.backbones": ["toy-resnet"]}
BASE |= {"episodic.tied_layers": ["mini_imagenet"]}
FIXED = {"comparison": {"methods": "knn", "validation": False}, "all_way.layer": "norm", "episodic.layer": "norm"}
SIZES = ("unlabelled", "labelled_per_class", "unlabelled_per_class", "evaluated", "trials", "n_neighbors", "episodes")
CHANGES = {
    **{
        f"{place}.{key}": 7
        for place in ("sweep", "all_way", "episodic")
        for key in SIZES
        if key in SECTIONS[place].model_fields
    },
    **{"selection": "test", "seed": 1, "image_size": 48, "stage3_components": 3, "covariance": "pooled", "ridge": 1},
    **{"device": "auto", "parts": 2, "results": "elsewhere", "note": "Mine", "tables.table3": []},
    **{"sweep.n_components": [3], "sweep.n_words": [3], "sweep.metric": "cosine", "sweep.lda": False},
    **{"all_way.metrics": "cosine", "all_way.lda": False, "episodic.metrics": "cosine", "episodic.lda": True},
    **{"episodic.ways": 4, "episodic.shots": [2, 5], "episodic.queries": 2, "episodic.views": 2},
    **{"episodic.images_per_class": 9, "comparison.validation_images_per_class": 9, "quick": True},
    **{"backbones.toy-vit.width": 8, "backbones.toy-resnet.base": "resnet50", "datasets.breastmnist.resolution": 64},
    **{"all_way.datasets": ["breastmnist", "retinamnist"], "episodic.backbones": ["toy-vit", "toy-resnet"]},
}
WITH_A_FIXED_LAYER = {"pooling": "cls", "selection": "test", "sweep.evaluated": 7, "all_way.layer": "block1"}
WITH_A_FIXED_LAYER |= {"episodic.layer": "block1", "all_way.n_components": 3, "episodic.n_words": 3}
CHOOSING = {"seeds": [1, 2], "comparison.methods": [{"method": "ridge", "choose": {"penalty": [1, 2]}}]}
WITH_SEEDS = ("seed", "episodic.images_per_class", "comparison.validation_images_per_class", "all_way.trials")


def described(changes):
    graph = studies.graph_of(changes)
    return {entry: (node_of(graph, entry).key, settings_of(graph, entry)) for entry in all_entries(graph.study)}


@pytest.mark.parametrize(
    ("base", "key", "value"),
    [(BASE, *change) for change in CHANGES.items()]
    + [(CHOOSING, key, CHANGES[key]) for key in WITH_SEEDS]
    + [(FIXED, *change) for change in WITH_A_FIXED_LAYER.items()],
)
def test_the_settings_change_when_the_key_does(base, key, value):
    before, after = described(base), described(base | {key: value})
    for entry, (node_key, settings) in before.items():
        assert (after[entry][0] == node_key) == (after[entry][1] == settings), entry


def test_every_setting_is_tried_or_known_to_need_no_trial():
    places = ("", "sweep", "all_way", "episodic", "comparison")
    keys = {f"{place}.{key}".lstrip(".") for place in places for key in SECTIONS[place].model_fields}
    sections = {"name", "precision", "tables", "datasets", "backbones", *places}
    untried = {key.rpartition(".")[2] for key in keys - {*CHANGES, *WITH_A_FIXED_LAYER, *BASE, *sections}}
    assert untried == {"datasets", "backbones", "split", "n_components", "n_words", "validation", "seeds", "baseline"}
