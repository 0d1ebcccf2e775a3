"""`seeds`: what they vary, what they cost, and what the tables make of them."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from scipy import stats
from support import standins, studies

from aristotelian.cli import main
from aristotelian.protocols.intervals import Z95, variance_over_seeds
from aristotelian.protocols.sampling.plan import Plan
from aristotelian.report.catalog import RESULTS
from aristotelian.study.dag.score_nodes import all_scores

COMPARED = {"comparison": {"methods": "ridge", "validation": False}, "episodic.views": 1, "episodic.episodes": 6}
SEEDS = COMPARED | {"seeds": [1, 2]}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("seeds")


@pytest.fixture(autouse=True)
def workspace(folder, monkeypatch):
    studies.enter(folder, monkeypatch)


def paths(changes):
    all_scores(graph := studies.graph_of(changes))
    return set(graph.nodes)


def test_an_image_is_embedded_once_for_all_seeds(caplog):
    graph = studies.graph_of(SEEDS | {"name": "counted"})
    all_scores(graph)
    with caplog.at_level("INFO", "aristotelian"):
        for seed in (1, 2):
            for experiment in ("sweep", "all_way"):
                studies.make(graph, graph.with_seed(seed).features("breastmnist", "toy-vit", experiment)[0])
    drawn = [Plan.load(path).pictures for path in Path(graph.workdir).glob("plans/*/*/*.safetensors")]
    assert len(drawn) == 4
    assert sum(map(int, re.findall(r"Embedding (\d+) of", caplog.text))) == len(np.unique(np.concatenate(drawn)))


def test_a_seed_has_the_files_of_a_study_with_that_seed_alone_and_adds_no_others():
    before, after = paths(SEEDS), paths(COMPARED | {"seeds": [1, 2, 3]})
    assert before > paths(COMPARED | {"seed": 1})
    assert before < after
    assert after - before < paths(COMPARED | {"seed": 3})


def test_seeds_may_copy_the_rows_of_a_run_from_before_they_were_set():
    (earlier,) = studies.graph_of().features("breastmnist", "toy-vit", "all_way")
    graph = studies.graph_of(SEEDS)
    (part,) = graph.with_seed(1).features("breastmnist", "toy-vit", "all_way")
    assert Path(earlier.path).parent.as_posix() in graph.reusable(part)
    assert earlier.path not in graph.nodes


def test_only_seed_moves_the_split_of_ones_own_images():
    standins.class_folders(Path("photos"), classes=2, images=6)
    own = {"datasets.mine.images": "photos", "all_way.datasets": "mine"}

    def stores(changes):
        return {path for path in paths(own | changes) if path.startswith("data/images/mine/")}

    assert stores({"seeds": [1, 2]}) == stores({}) != stores({"seeds": [1, 2], "seed": 1})


@pytest.mark.parametrize("name", ["comparison", "table3"])
def test_a_table_has_the_mean_of_the_seeds_and_an_interval_that_covers_them(name):
    def table(changes):
        return pd.read_csv(studies.render(studies.graph_of(changes), name)["csv"]).query("source == 'this study'")

    *alone, both = map(table, (COMPARED | {"seed": 1}, COMPARED | {"seed": 2}, SEEDS))
    means, margins = (np.array([each[column] for each in alone]) for column in ("accuracy", "ci95_images"))
    assert np.ptp(means, axis=0).max() > 1
    assert both["accuracy"].tolist() == pytest.approx(means.mean(axis=0), abs=0.011)
    between = stats.t.ppf(0.975, 1) * stats.sem(means)
    assert both["ci95_images"].tolist() == pytest.approx(np.sqrt((margins**2).mean(axis=0) + between**2), abs=0.08)
    if name == "comparison":
        ours = both["method"] == "ridge"
        gains, widths = (
            np.array([each[ours].eval(column) for each in alone]) for column in ("gain", "gain_high - gain_low")
        )
        assert both["gain"][ours].tolist() == pytest.approx(gains.mean(axis=0), abs=0.011)
        expected = np.sqrt((widths**2).mean(axis=0) + (2 * stats.t.ppf(0.975, 1) * stats.sem(gains)) ** 2)
        assert both[ours].eval("gain_high - gain_low").tolist() == pytest.approx(expected, rel=0.1)


@pytest.mark.parametrize("seeds", [2, 3, 10])
@pytest.mark.parametrize("spread", [0.1, 1, 10])
def test_the_interval_covers_the_truth_whether_the_images_or_the_seeds_vary_more(seeds, spread):
    random = np.random.default_rng(0)
    runs = random.normal(size=(1000, 1)) + spread * random.normal(size=(1000, seeds))
    covered = [abs(run.mean()) < Z95 * variance_over_seeds(run, [1] * seeds) ** 0.5 for run in runs]
    assert np.mean(covered) > 0.93


def test_each_seeds_scores_are_saved_apart_and_give_the_same_results(monkeypatch):
    wanted = {"main_table": "tex", "metrics": "json", "all_way": "csv", "layer_shapes": "md"}
    few = {name: RESULTS[name] for name in wanted}  # The figures would take most of the time.
    monkeypatch.setattr("aristotelian.study.dag.result_nodes.results_for", lambda study: few)
    Path("study.yaml").write_text(yaml.safe_dump(studies.tiny(SEEDS)))
    graph = studies.graph_of(SEEDS)
    for node in all_scores(graph):
        studies.make(graph, node)
    files = {name: studies.render(graph, name)[suffix] for name, suffix in wanted.items()}
    texts = {name: path.read_text() for name, path in files.items()}
    assert "Means are over the seeds 1 and 2" in texts["main_table"]
    assert "this has only 1" in texts["layer_shapes"]
    trials = pd.read_csv(files["all_way"]).query("stage == 2 and metric == 'euclidean'")
    assert trials["seed"].tolist() == [1, 1, 2, 2]
    assert json.loads(texts["metrics"])["breastmnist.all_way"] == pytest.approx(trials["accuracy"].mean(), abs=0.011)
    for path in files.values():
        path.unlink()
    main(["save", "study.yaml"])
    main(["report", "study.yaml"])
    assert {name: path.read_text() for name, path in files.items()} == texts
    assert Path("scores/tiny/breastmnist/toy-vit/seed2/method-ridge.parquet").exists()
