from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import standins, studies

from aristotelian.features import extract
from aristotelian.features.reader import FeatureSet
from aristotelian.protocols.sampling.plan import Plan
from aristotelian.report import paper
from aristotelian.report.class_sampling import class_variance
from aristotelian.study.config.load import load_study
from aristotelian.study.config.yaml_file import read_config
from aristotelian.study.dag.graph import Graph
from aristotelian.study.dag.status import Status
from aristotelian.study.dag.targets import files_behind
from aristotelian.study.forecast.resources import needs
from aristotelian.study.forecast.work_left import forecast
from aristotelian.study.run import Run

TIERED = {"episodic.datasets": ["tiered_imagenet"], "episodic.layer": "norm", "episodic.views": 2}


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def table_3(quick):
    """The status of the paper's study in an empty folder, and the jobs behind Table 3."""
    study = load_study(read_config(standins.ROOT / "config.yaml") | {"quick": quick})
    status = Status(Graph(study, standins.ROOT))
    return status, status.pending(files_behind(status, ["results/table3.csv"]))


def test_a_quick_table_3_fits_a_laptop_and_keeps_the_papers_protocol_and_sweeps():
    (status, jobs), (_, full_jobs) = table_3("true"), table_3(False)
    left = forecast(status, jobs)
    assert left.passes <= 30_000
    assert sum(left.disk_bytes.values()) + left.weight_bytes <= 40e9
    assert not paper.departures(status.graph.study, "episodic", "tiered_imagenet")
    shared = {node.path for node in full_jobs}
    assert [node.rule for node in jobs if node.path in shared].count("sweep") == 2


def test_no_job_of_the_full_table_3_asks_for_more_than_8_gb():
    status, jobs = table_3(False)
    assert max(needs(status.graph, node).mem_mb for node in jobs) <= 8000


@pytest.mark.parametrize(
    ("changes", "cap"), [({"images_per_class": 12}, 12), ({"images_per_class": 99}, 30), ({"queries": 40}, 45)]
)
def test_a_lower_cap_stays_and_a_pool_always_holds_an_episode(changes, cap):
    graph = studies.graph_of({f"episodic.{key}": value for key, value in changes.items()} | {"quick": True})
    assert graph.study.episodic.images_per_class == cap


def test_a_quick_table_says_so_and_its_intervals_cover_the_draw_of_classes(tmp_path, monkeypatch):
    studies.enter(tmp_path, monkeypatch, standins.tiered_imagenet_contents(test_images=8))
    graph = studies.graph_of(TIERED | {"quick": True, "episodic.episodes": 60, "episodic.metrics": ["cosine"]})
    files = studies.render(graph, "table3")
    assert len(np.unique(Plan.load(graph.plan("tiered_imagenet", "episodic").path).episodes.classes)) == 40
    text, cells = files["md"].read_text(), pd.read_csv(files["csv"]).query("source == 'this study'")
    assert "quick run" in text.splitlines()[0]
    assert "a random 40 of its 160 test classes" in text
    assert set(map(tuple, cells[["pool_classes", "split_classes"]].to_numpy())) == {(40, 160)}
    monkeypatch.setattr("aristotelian.report.episodes.class_variance", lambda *_: 0)
    fixed_classes = pd.read_csv(studies.render(graph, "table3")["csv"]).query("source == 'this study'")
    assert cells["ci95_images"].sum() > fixed_classes["ci95_images"].sum()


def test_a_full_run_copies_a_quick_runs_rows_unless_it_is_forced(tmp_path, monkeypatch):
    studies.enter(tmp_path, monkeypatch, standins.tiered_imagenet_contents(test_images=8))
    quick, passes, embed = studies.graph_of(TIERED | {"quick": True}), [], extract.embed_pixels
    plan, part = quick.embedded("tiered_imagenet", "toy-vit", "episodic")
    studies.make(quick, part)
    held = Plan.load(plan.path).pictures
    monkeypatch.setattr(extract, "embed_pixels", lambda *given: passes.append(len(given[1])) or embed(*given))

    def extracted(forced):
        run = Run(load_study(studies.tiny(TIERED)), [], standins.ROOT, lambda: forced, on_disk=True, in_charge=True)
        plan, node = run.graph.embedded("tiered_imagenet", "toy-vit", "episodic")
        inputs = {name: studies.make(run.graph, path) for name, path in node.inputs.items()}
        output, drawn = Path(f"forced{len(forced)}", "part1of1"), Plan.load(plan.path)
        passes.clear()
        extract.extract(output, **inputs, reusable=run.reusable_features(node), threads=1, **node.settings)
        assert part.path not in run.graph.nodes
        return drawn, sum(passes), FeatureSet([output], drawn).read("norm", "mean")

    (drawn, fewer, features), (_, afresh, expected) = extracted([]), extracted(["extract"])
    assert afresh == len(drawn)
    assert afresh - fewer == np.isin(drawn.pictures, held).sum() > 20
    np.testing.assert_allclose(features, expected, atol=1e-5)


@pytest.mark.parametrize("spread", [0, 10])
def test_the_variance_of_a_draw_of_classes_is_that_of_many_such_draws(spread):
    random = np.random.default_rng(0)
    effects, estimates, expected_means = random.normal(0, spread, 160), [], []
    for _ in range(400):
        pool = random.permutation(160)[:40]
        classes = pool[random.random((600, 40)).argsort()[:, :5]]
        estimates.append(class_variance(effects[classes].mean(axis=1) + random.normal(0, 5, 600), classes, 160))
        expected_means.append(effects[pool].mean())
    assert np.mean(estimates) == pytest.approx(np.var(expected_means), rel=0.15, abs=0.03)
