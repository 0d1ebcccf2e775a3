"""The packaged studies keep the keys under which release 0.1.0 stored their images, plans and features."""

import json
from pathlib import Path
from types import SimpleNamespace

import pytest

from aristotelian.study.config.load import read_study
from aristotelian.study.config.packaged import WORKFLOW, study_file
from aristotelian.study.dag.graph import Graph
from aristotelian.study.dag.score_nodes import all_scores

RELEASED = json.loads(Path(__file__).with_name("keys.json").read_text())


@pytest.mark.parametrize("name", RELEASED)
def test_a_packaged_study_keeps_its_keys(name, monkeypatch):
    # HAM10000 is keyed by the content of the user's copy. The released keys are those of an empty digest.
    monkeypatch.setattr("aristotelian.study.dag.sources.list_lesions", lambda _: SimpleNamespace(content=""))
    graph = Graph(read_study(study_file(name)), WORKFLOW)
    all_scores(graph)
    places = {node.path.partition(node.key)[0] + node.key for node in graph.nodes.values()}
    assert set(RELEASED[name]) <= {place.removeprefix(f"{graph.workdir}/") for place in places}
