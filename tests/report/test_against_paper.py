"""The verdict on each published cell, on made-up scores, and our committed cells in another study's table."""

import io
from dataclasses import replace

import pandas as pd
import pytest
from support import made_up
from support.standins import ROOT

from aristotelian.report import summary
from aristotelian.report.aggregates import over_datasets
from aristotelian.report.catalog import RESULTS
from aristotelian.report.comparison import paired
from aristotelian.report.render import _committed_episodes
from aristotelian.report.sources import committed_cells
from aristotelian.report.tables import against_paper, few_shot

PAPER = made_up.study()
EPISODIC = {"datasets": "fc100", "backbones": "vit-large-augreg", "images_per_class": 30}
CELL = ["dataset", "metric", "stage", "shots"]


def inputs(study, name, shift):
    published = made_up.PUBLISHED.query("method == 'Aristotelian'")
    made = made_up.inputs(study, name, lambda frame: frame.merge(published, "left", CELL)["accuracy"] + shift)
    sizes = dict.fromkeys(set(few_shot._COUNTS) - {"episodes"} | {"n_components_used", "n_words_used"}, 5)
    scores = made.scores.assign(**sizes, split="test", pooling="mean", weights="hub")
    return replace(made, by_experiment={"episodic": scores})


def cells(shift, **changes):
    study = made_up.study(episodic=EPISODIC, tables={}, **changes)
    return pd.read_csv(io.BytesIO(against_paper.render(inputs(study, "against_paper", shift))["csv"]))


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(
    ("shift", "verdict"), [(3, "reproduces"), (3.01, "inconclusive"), (3.4, "inconclusive"), (7, "differs")]
)
def test_a_cell_reproduces_within_3_points_and_differs_only_if_its_whole_interval_is_outside(shift, verdict, sign):
    found = cells(sign * shift)
    assert found["verdict"].tolist() == [verdict] * 18
    assert found["difference"].tolist() == [sign * shift] * 18
    assert set(found["conditions"]) == {"vit-large-augreg in fp32; at most 30 images a class"}


def test_a_cell_from_another_protocol_gets_no_verdict():
    found = cells(0, selection="validation")
    assert set(found["verdict"]) == {"not testable"}
    assert found["conditions"][0].endswith("another selection")


def test_another_backbone_has_no_cells():
    assert not RESULTS["against_paper"].pairs(made_up.study("studies/laptop.yaml"))


def test_the_summary_counts_cells_and_names_what_was_not_run():
    found = cells(-1).assign(verdict=["reproduces"] * 17 + ["differs"])
    assert summary.cell_counts(found).endswith(
        "17 reproduce and 1 differs. Where they differ, ours are below the paper's."
    )
    assert summary.not_run(PAPER) == ""
    assert summary.not_run(made_up.study("studies/reproduction.yaml")).startswith("Datasets: tieredImageNet, PathMNIST")


def test_the_papers_table_3_shows_our_committed_cells_and_its_csv_has_only_the_reviewers():
    paths = committed_cells(ROOT, PAPER, "table3")
    assert [path.parts[-3] for path in paths] == ["mini_imagenet"]
    assert not committed_cells(ROOT, made_up.study("studies/reproduction.yaml"), "table3")
    files = few_shot.render(replace(inputs(PAPER, "table3", 0), committed=_committed_episodes(paths[0])))
    first = pd.read_csv(ROOT / "results/reproduction/table3.csv").iloc[0]
    rows = [line for line in files["md"].decode().splitlines() if line.startswith("| committed")]
    assert len(rows) == 9
    assert f"{first['accuracy']:.2f} ± {first['ci95']:.2f} [± {first['ci95_images']:.2f}]" in rows[0]
    assert "were not run here: at most 30 images a class" in files["md"].decode()
    assert set(pd.read_csv(io.BytesIO(files["csv"]))["source"]) == {"this study", "published"}


def versions(*names, **changes):
    return made_up.study(episodic=EPISODIC | {"datasets": names}, tables={}, **changes)


def on_versions(study, name):
    """FC100 lies 10 above its published cells, and FC100-MTL 1."""
    made = inputs(study, name, 0)
    theirs = made.scores.assign(dataset="fc100").merge(
        made_up.PUBLISHED.query("method == 'Aristotelian'"), "left", CELL
    )
    scores = made.scores.assign(accuracy=theirs["accuracy_y"] + made.scores["dataset"].map({"fc100": 10}).fillna(1))
    return replace(made, by_experiment={"episodic": scores})


@pytest.mark.parametrize("datasets", [("fc100", "fc100_mtl"), ("fc100_mtl",)])
def test_table_4_sets_each_version_of_fc100_beside_the_published_cells(datasets):
    files = few_shot.render(on_versions(versions(*datasets), "table4"))
    table = pd.read_csv(io.BytesIO(files["csv"]))
    published = made_up.PUBLISHED.query("dataset == 'fc100'")["accuracy"].tolist()
    for dataset in datasets:
        rows = table[table["dataset"] == dataset]
        assert rows.query("source == 'published'")["accuracy"].tolist() == published
        assert rows["difference"].dropna().tolist() == [10 if dataset == "fc100" else 1] * 18
    assert "FC100-MTL is a reconstruction" in files["md"].decode()


@pytest.mark.parametrize(("module", "name"), [(few_shot, "table4"), (against_paper, "against_paper")])
@pytest.mark.parametrize("own", [{}, {"way": "archives", "folder": "copy"}])
def test_only_our_recipe_is_called_a_reconstruction(module, name, own):
    text = module.render(on_versions(versions("fc100_mtl", datasets={"fc100_mtl": own}), name))["md"].decode()
    assert ("reconstruction" in text, "local" in text) == (not own, bool(own))


def test_fc100s_cells_are_counted_once():
    def counts(*datasets):
        table = against_paper.render(on_versions(versions(*datasets), "against_paper"))["csv"]
        return summary.cell_counts(pd.read_csv(io.BytesIO(table)))

    assert counts("fc100", "fc100_mtl") == f"{counts('fc100')} FC100's were run again on FC100-MTL: 18 reproduce."
    assert counts("fc100_mtl") == "Of the paper's 72 cells in Tables 3 and 4, 18 were run: 18 reproduce."
    assert "FC100" not in summary.not_run(versions("fc100_mtl"))


@pytest.mark.parametrize(("datasets", "mean"), [(("fc100", "fc100_mtl"), 70), (("fc100_mtl",), 60)])
def test_a_mean_over_datasets_has_fc100_once(datasets, mean):
    study = versions("cifar_fs", *datasets)
    levels = {"cifar_fs": 80, "fc100": 60, "fc100_mtl": 40}
    scores = made_up.scores(study, "episodic", lambda frame: frame["dataset"].map(levels))
    scores = scores.query("stage == 1 and shots == 1 and metric == 'cosine'")
    assert over_datasets(scores, ["backbone"], "mean")["mean"].tolist() == [mean]
    rows, means = paired.summarise(paired.PairedRun(cell, "", "test", run, None) for cell, run in paired.cells(scores))
    assert (len(rows), means["accuracy"].tolist()) == (1 + len(datasets), [mean])
