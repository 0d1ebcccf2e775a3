"""`save`, `report` and `verify`, and a study that is run in pieces, on the tiny study."""

import json
import shutil
from pathlib import Path

import pytest
from support import studies
from support.workflow import STUDY_FILE, configure, tables

from aristotelian import cli
from aristotelian.storage import SCORES
from aristotelian.study.dag.result_nodes import result_files, result_nodes
from aristotelian.study.dag.targets import with_pieces_expanded

STUDY = {"episodic.layer": None, "episodic.every_layer": True, "comparison": {"methods": "knn", "validation": False}}
EPISODES = Path("scores/tiny/mini_imagenet/toy-vit/episodic.parquet")


def command(name, *words):
    cli.main([name, STUDY_FILE, *words])


def run(*pieces, committed_choices=False, changes=()):
    graph = studies.graph_of(STUDY | dict(changes))
    for path in with_pieces_expanded(graph, pieces, committed_choices):
        studies.make(graph, path)


def rewrite(path, change):
    table, details = SCORES.load_table(path)
    change(details)
    SCORES.save_table(path, table, details)


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """A folder in which the whole study has run, and its scores were saved."""
    folder = configure(tmp_path_factory.mktemp("original"), STUDY)
    with pytest.MonkeyPatch.context() as monkeypatch:
        studies.enter(folder, monkeypatch)
        graph = studies.graph_of(STUDY)
        for name in result_nodes(graph):
            if result_files(graph, name)[0].endswith(".csv"):
                studies.render(graph, name)
        command("save")
    return folder


@pytest.fixture(autouse=True)
def clone(original, tmp_path, monkeypatch):
    """A folder with the config and the committed scores, and a mirror."""
    shutil.copytree(original / "scores", tmp_path / "scores")
    studies.enter(configure(tmp_path, STUDY), monkeypatch)
    return tmp_path


def test_report_draws_what_the_run_drew_with_no_data_and_names_each_pieces_commit(original, clone):
    shutil.rmtree("mirror")
    rewrite(EPISODES, lambda details: details["origin"].update(commit="abc", precision="bf16"))
    configure(clone, STUDY | {"precision": "auto", "note": "<b>Mine</b>"})
    command("report")
    assert not Path("data").exists()
    drawn, expected = tables(clone), tables(original)
    assert drawn.keys() == expected.keys()
    unmoved = ("table3.csv", "all_way.csv", "sweep.csv", "claims.csv", "comparison.csv", "layer_episodes.csv")
    assert [drawn[name] for name in unmoved] == [expected[name] for name in unmoved]
    pieces = json.loads(Path("results/tiny/provenance.json").read_text())["pieces"]
    assert len(pieces) == 4
    assert ("abc" in pieces["mini_imagenet/episodic"]["commit"], pieces["mini_imagenet/sweep"]["precision"]) == (
        True,
        ["fp32"],
    )
    assert pieces["mini_imagenet/episodic"]["precision"] == ["bf16", "fp32"]
    assert "&lt;b&gt;Mine&lt;/b&gt;" in Path("results/tiny/report.html").read_text()


def test_report_names_all_that_is_missing_damaged_or_mismatched_and_draws_nothing(clone):
    Path("scores/tiny/breastmnist/toy-vit/all_way.parquet").unlink()
    Path("scores/tiny/breastmnist/toy-vit/method-knn.parquet").write_text("Half a file")
    configure(clone, STUDY | {"episodic.n_neighbors": 3})
    with pytest.raises(SystemExit) as stop:
        command("report")
    for part in (
        "all_way.parquet is missing",
        "method-knn.parquet is missing or damaged",
        "episodic.parquet does not match the study: episodic.n_neighbors is 3 here, and was the default",
        f"aristotelian run {STUDY_FILE} breastmnist/all_way mini_imagenet/episodic",
    ):
        assert part in str(stop.value)
    assert "sweep" not in str(stop.value)
    assert not Path("results").exists()


def test_report_refuses_episodes_that_ran_at_other_choices_than_the_committed_sweeps():
    rewrite(EPISODES.with_name("sweep.parquet"), lambda details: details["choices"][0].update(layer="other"))
    with pytest.raises(SystemExit, match=r"episodic\.parquet was run at other layers or sizes"):
        command("report")


def test_a_piece_starts_from_the_committed_choices_with_no_sweep_and_saves_the_same_scores(original, capsys):
    EPISODES.unlink()
    run("mini_imagenet/episodic", committed_choices=True)
    assert not list(Path("data").glob("**/sweep*"))
    command("save")
    assert "scores/tiny/ is complete" in capsys.readouterr().out
    assert EPISODES.read_bytes() == (original / EPISODES).read_bytes()
    command("save", "mini_imagenet/episodic")
    assert "mini_imagenet/episodic: unchanged" in capsys.readouterr().out
    command("prune")
    assert "holds nothing that the study does not use" in capsys.readouterr().out


def test_an_ordinary_run_takes_nothing_from_the_committed_scores():
    rewrite(EPISODES.with_name("sweep.parquet"), lambda details: details["choices"][0].update(layer="other"))
    run("mini_imagenet/episodic")
    assert list(Path("data/studies/tiny/sweeps").glob("**/*.parquet"))


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["run", "mini_imagnet/episodic"], "Did you mean 'mini_imagenet/episodic'"),
        (["run", "scores", "--committed-choices"], "applies only to pieces"),
        (["run", "mini_imagenet/episodic", "--committed-choices"], "Run and save the piece mini_imagenet/sweep first"),
        (["plan", "results/tiny/table9.csv"], "Unknown target"),
        (["save"], "has no scores of tiny"),
        (["save", "breastmnist/sweep"], "Make them first: .* breastmnist/sweep"),
        (["verify"], "Make them first"),
    ],
)
def test_what_cannot_be_done_is_explained(words, message):
    EPISODES.with_name("sweep.parquet").unlink()
    with pytest.raises(SystemExit, match=message):
        command(*words)


def test_plan_counts_the_passes_of_one_target(capsys, monkeypatch):
    machine = {"device": "cpu", "precision": "fp32", "hardware": "two cores", "flops": 1e11}
    monkeypatch.setattr("aristotelian.study.forecast.summary._probe", lambda _: machine)

    def passes(*words):
        command("plan", *words)
        return int(capsys.readouterr().out.split("Forward passes:")[1].split()[0].replace(",", ""))

    table, sweep = passes("results/tiny/table3.csv"), passes("mini_imagenet/sweep")
    assert table == sweep + passes("mini_imagenet/episodic", "--committed-choices") > sweep > 0
    assert passes() == table + passes("breastmnist/all_way") == passes("results/tiny/report.html")
    assert passes("download") == 0


def test_verify_checks_one_piece_and_lists_the_others(capsys):
    run("breastmnist/all_way")
    command("verify", "--tolerance", "0")
    printed = capsys.readouterr().out
    assert printed.count("all agree") == 3
    assert "not compared: mini_imagenet/sweep, mini_imagenet/episodic" in printed


def test_verify_claims_no_agreement_where_the_committed_files_are_missing(capsys):
    run("mini_imagenet/sweep")
    shutil.rmtree(EPISODES.parent)
    with pytest.raises(SystemExit, match="differs in mini_imagenet/toy-vit/sweep"):
        command("verify")
    printed = capsys.readouterr().out
    assert "toy-vit/sweep: not compared, because its committed scores cannot be used" in printed
    assert printed.endswith(".parquet is missing.\nNo cell was compared.\n")


def test_verify_does_not_compare_an_alignment_on_different_images(capsys):
    run("mini_imagenet/sweep")
    rewrite(EPISODES.with_stem("alignment"), lambda details: details["origin"].update(plan="other"))
    command("verify")
    printed = capsys.readouterr().out
    assert "toy-vit/alignment: not compared, because the runs used different images" in printed
    assert printed.count("all agree") == 1


def shift(path, points):
    table, details = SCORES.load_table(path)
    column = table.schema.get_field_index("accuracy")
    SCORES.save_table(path, table.set_column(column, "accuracy", [table["accuracy"].to_numpy() + points]), details)


def test_verify_fails_a_score_that_differs_on_the_same_images():
    shift(EPISODES, 1)
    run("mini_imagenet/episodic", committed_choices=True)
    with pytest.raises(SystemExit, match=r"differs in mini_imagenet/toy-vit/episodic\.$"):
        command("verify")


def test_verify_allows_another_copy_of_the_data_its_interval_and_no_more(capsys):
    run("mini_imagenet/episodic", committed_choices=True)
    rewrite(EPISODES, lambda details: details["origin"].update(plan="other", data={"a.pkl": "abc"}))
    shift(EPISODES, -2)
    command("verify")
    printed = capsys.readouterr().out
    assert "the largest gap is 2.00 points" in printed
    assert "The runs used different images of mini_imagenet" in printed
    shift(EPISODES, -40)
    with pytest.raises(SystemExit, match="differs in mini_imagenet/toy-vit/episodic"):
        command("verify")
