"""The layers that tie in the sweep: which they are, their scores, and the results that show them."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import made_up, studies
from support.workflow import STUDY_FILE, configure

from aristotelian import AristotelianError, cli
from aristotelian.protocols.scores import load_scores, pack_hits
from aristotelian.protocols.selection import Choice
from aristotelian.protocols.tied_layers import tied_choices
from aristotelian.report import paper
from aristotelian.storage import SCORES
from aristotelian.study.committed.entries import Entry, node_of
from aristotelian.study.config.scope import Pair
from aristotelian.study.dag.result_nodes import result_nodes
from aristotelian.study.dag.targets import with_pieces_expanded

PAIR = Pair("mini_imagenet", "toy-vit")
STUDY = {"all_way": {}, "episodic.layer": None, "episodic.tied_layers": [PAIR.dataset]}
COMMITTED = Path("scores/tiny/mini_imagenet/toy-vit/tied_layers.parquet")
CELL = ["stage", "metric", "shots"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return configure(tmp_path_factory.mktemp("tied"), STUDY)


@pytest.fixture
def graph(folder, monkeypatch):
    studies.enter(folder, monkeypatch)
    monkeypatch.setitem(paper._COUNTS_AS, "toy-vit", "vit-large")
    return studies.graph_of(STUDY)


@pytest.fixture
def clone(graph, folder, tmp_path, monkeypatch):
    """Another folder, with the study's committed scores and none of its data."""
    for experiment in ("episodic", "tied_layers"):
        scores(graph, experiment)
    cli.main(["save", STUDY_FILE])
    shutil.copytree(folder / "scores", tmp_path / "scores")
    studies.enter(configure(tmp_path, STUDY), monkeypatch)


def scores(graph, experiment):
    return load_scores(studies.make(graph, node_of(graph, Entry(experiment, PAIR))))


def run_from_committed_choices():
    graph = studies.graph_of(STUDY)
    for path in with_pieces_expanded(graph, ["mini_imagenet/episodic"], committed_choices=True):
        studies.make(graph, path)


def test_a_layer_ties_by_a_paired_test_at_its_own_best_size():
    wrong = {
        ("apart", 4): range(10, 36),  # 3 points below the best, with other mistakes.
        ("apart", 8): range(60),
        ("worse", 4): range(26),  # As far below, with all of the best's mistakes too.
        ("best", 4): range(60),
        ("best", 8): range(20),
        ("same", 8): range(20),
    }
    rows = []
    for (layer, size), mistakes in wrong.items():
        hits, depth = ~np.isin(range(200), mistakes), ["apart", "worse", "best", "same"].index(layer)
        rows.append((2, layer, size, None, depth, 100 * hits.mean(), pack_hits(hits), 200))
    sweep = pd.DataFrame(rows, columns=[*Choice._fields, "depth", "accuracy", "hits", "n_evaluated"])
    assert tied_choices(sweep) == [Choice(2, "apart", 4), Choice(2, "best", 8), Choice(2, "same", 8)]


def test_each_tied_layer_scores_as_it_does_when_it_is_fixed_and_embeds_nothing_more(graph):
    episodic, features = scores(graph, "episodic"), set(Path("data").glob("**/features/**/*"))
    tied, choices = scores(graph, "tied_layers"), tied_choices(scores(graph, "sweep"))
    assert set(Path("data").glob("**/features/**/*")) == features
    assert len(choices) > 3
    assert len(tied) == len(choices) * len(episodic) // 3
    at_the_sweeps_choice = tied.merge(episodic[["stage", "layer"]].drop_duplicates())
    pd.testing.assert_frame_equal(at_the_sweeps_choice, episodic, check_like=True)
    for stage, layer, components, words in choices:
        sizes = {"episodic.n_components": components or 4, "episodic.n_words": words or 4}
        fixed = scores(studies.graph_of({"episodic.layer": layer} | sizes), "episodic")
        ours, theirs = (each[(each["stage"] == stage) & (each["layer"] == layer)] for each in (tied, fixed))
        assert ours["hits"].tolist() == theirs["hits"].tolist()


def test_a_cell_gains_its_range_and_keeps_its_verdict(graph):
    plain = studies.render(studies.graph_of(STUDY | {"episodic.tied_layers": []}), "against_paper")
    before, text = pd.read_csv(plain["csv"]), plain["md"].read_text()
    assert "tied" not in text + "".join(before)
    files = studies.render(graph, "against_paper")
    cells, tied = pd.read_csv(files["csv"]), pd.read_csv(studies.render(graph, "tied_layers")["csv"])
    pd.testing.assert_frame_equal(cells[list(before)], before)
    assert (cells["tied_low"] < cells["tied_high"]).any()
    for cell in cells.itertuples():
        own = tied.query("stage == @cell.stage and metric == @cell.metric and shots == @cell.shots")["accuracy"]
        assert (cell.tied_low, cell.tied_high) == (own.min(), own.max())
        assert f"{own.min():.2f} to {own.max():.2f}" in files["md"].read_text()


def test_only_a_dataset_that_is_named_has_ranges(graph):
    both = studies.graph_of(STUDY | {"episodic.datasets": ["cifar_fs", PAIR.dataset]})
    files = studies.render(both, "against_paper")
    cells = pd.read_csv(files["csv"])
    assert cells["tied_low"].notna().tolist() == (cells["dataset"] == PAIR.dataset).tolist()
    assert files["md"].read_text().count("Over tied layers") == 2
    assert set(pd.read_csv(studies.render(both, "nearest_layers")["csv"])["dataset"]) == {PAIR.dataset}


def test_the_nearest_layer_has_the_least_mean_gap_and_is_labelled_as_chosen_afterwards(graph, monkeypatch):
    tied = scores(graph, "tied_layers").groupby([*CELL, "layer"])["accuracy"].mean().reset_index()
    chosen = scores(graph, "episodic").groupby("stage")["layer"].first()
    others = tied[tied["layer"] != tied["stage"].map(chosen)].groupby("stage")["layer"].last()
    # The "published" cells lie 3 points from another layer's at one shot, and 3.1 at five.
    published = tied[tied["layer"] == tied["stage"].map(others)].copy()
    published["accuracy"] += published["shots"].map({1: 0, 5: 0.1}) + 3
    theirs = made_up.PUBLISHED.query("method == 'Aristotelian' and dataset == 'mini_imagenet'")
    theirs = theirs.drop(columns="accuracy").merge(published.drop(columns="layer"))
    theirs.to_csv(path := Path("published.csv"), index=False)
    monkeypatch.setattr("aristotelian.study.dag.result_nodes.published_tables", lambda *_: [path])
    files = studies.render(graph, "nearest_layers")
    table = pd.read_csv(files["csv"])
    assert table["stage"].tolist() == others.index.tolist()
    assert (table["sweep_layer"] != table["afterwards_layer"]).any()
    for row in table.itertuples():
        own = tied[tied["stage"] == row.stage].merge(published, on=CELL, suffixes=("", "_published"))
        gaps = (own["accuracy"] - own["accuracy_published"]).abs().round(2).groupby(own["layer"])
        assert (row.sweep_layer, row.afterwards_layer, row.cells) == (chosen[row.stage], gaps.mean().idxmin(), 6)
        assert row.afterwards_gap == pytest.approx(gaps.mean().min(), abs=0.0051)
        assert row.afterwards_within == (gaps.get_group(row.afterwards_layer) <= 3).sum()
        assert row.sweep_within == (gaps.get_group(row.sweep_layer) <= 3).sum()
    assert "chosen afterwards" in files["md"].read_text()


def test_the_piece_runs_from_the_committed_sweep_and_saves_the_same_scores(clone, folder, capsys):
    COMMITTED.unlink()
    run_from_committed_choices()
    assert not list(Path("data").glob("**/sweep*"))
    cli.main(["save", STUDY_FILE, "mini_imagenet/episodic"])
    assert COMMITTED.read_bytes() == (folder / COMMITTED).read_bytes()
    cli.main(["prune", STUDY_FILE])
    assert "holds nothing that the study does not use" in capsys.readouterr().out


def test_report_refuses_scores_at_other_layers_than_tie_in_the_committed_sweep(clone):
    table, details = SCORES.load_table(COMMITTED)
    SCORES.save_table(COMMITTED, table.slice(3 * 2 * 12), details)
    with pytest.raises(SystemExit, match="other layers or sizes than those that tie"):
        cli.main(["report", STUDY_FILE])


def test_verify_reports_another_tied_layer_and_fails_another_score(clone, capsys):
    run_from_committed_choices()
    (rerun,) = Path("data").glob("**/tied_layers/*.parquet")
    table, details = SCORES.load_table(rerun)
    SCORES.save_table(rerun, table.slice(3 * 2 * 12), details)
    cli.main(["verify", STUDY_FILE])
    assert "Another tied layer or size: toy-vit on mini_imagenet, stage 1" in capsys.readouterr().out
    with pytest.raises(SystemExit, match="differs in mini_imagenet/toy-vit/tied_layers"):
        cli.main(["verify", STUDY_FILE, "--tolerance", "0"])
    column = table.schema.get_field_index("accuracy")
    SCORES.save_table(rerun, table.set_column(column, "accuracy", [table["accuracy"].to_numpy() + 1]), details)
    with pytest.raises(SystemExit, match="differs in mini_imagenet/toy-vit/tied_layers"):
        cli.main(["verify", STUDY_FILE])


@pytest.mark.parametrize("changes", [{"episodic.layer": "norm"}, {"episodic.datasets": ["cifar_fs"]}])
def test_a_fixed_layer_or_fewer_datasets_leave_the_tied_layers_out(changes):
    assert "tied_layers" not in result_nodes(studies.graph_of(STUDY | changes))


@pytest.mark.parametrize(("name", "message"), [("cifar-fs", "Did you mean"), ("breastmnist", "not scored in episodes")])
def test_a_wrong_name_is_refused(name, message):
    with pytest.raises(AristotelianError, match=message):
        studies.graph_of({"episodic.tied_layers": name})
