"""`verify --spot-check` on the tiny study, from a folder that has only its config and committed scores."""

import re
import shutil
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from support import standins, studies
from support.commands import refused, run
from support.workflow import SMALL, STUDY_FILE, configure

from aristotelian.backbones import backbone
from aristotelian.protocols.sampling.plan import Plan
from aristotelian.storage import SCORES
from aristotelian.study.verify import near_ties, spot_check
from aristotelian.study.verify.spot_sample import draw_sample

EPISODES = Path("scores/tiny/mini_imagenet/toy-vit/episodic.parquet")
CHECK = ("verify", STUDY_FILE, "--spot-check", "mini_imagenet")
QUERIES = 15


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = configure(tmp_path_factory.mktemp("original"))
    with pytest.MonkeyPatch.context() as monkeypatch:
        studies.enter(folder, monkeypatch)
        graph = studies.graph_of(SMALL)
        studies.make(graph, graph.scores("mini_imagenet", "toy-vit", "episodic"))
        run("save", STUDY_FILE)
    return folder


@pytest.fixture
def clone(original, tmp_path, monkeypatch):
    shutil.copytree(original / "scores", tmp_path / "scores")
    studies.enter(configure(tmp_path), monkeypatch)
    monkeypatch.setattr(spot_check, "default_rng", lambda: np.random.default_rng(0))
    monkeypatch.setattr(near_ties, "DRAWS", 5)
    return tmp_path


def alter(change, precision="fp32"):
    table, details = SCORES.load_table(EPISODES)
    change(scores := table.to_pandas())
    details["origin"]["precision"] = precision
    SCORES.save_table(EPISODES, pa.table(scores), details)


def flip(scores, to, shots, metric):
    """Turn one query of each episode into a hit or a miss, and keep the accuracy in step."""
    for row in scores.query("stage == 1 and shots == @shots and metric == @metric").itertuples():
        hits = np.unpackbits(np.frombuffer(row.hits, "u1"), count=QUERIES)
        hits[np.flatnonzero(hits != to)[:1]] = to
        scores.loc[row.Index, ["hits", "accuracy"]] = np.packbits(hits).tobytes(), 100 * hits.mean()


def test_true_scores_pass_within_the_passes_and_it_says_what_it_checked(clone, capsys, monkeypatch):
    batches, embed = [], backbone._embed_batch
    monkeypatch.setattr(backbone, "_embed_batch", lambda *given: batches.append(len(given[1])) or embed(*given))
    run(*CHECK)
    printed = capsys.readouterr().out
    assert 200 < sum(batches) <= 300
    assert f"for {sum(batches)} forward passes" in printed
    assert re.search(r"5-shot: episode \d+ \(15 of 15 queries\)", printed)
    assert len(re.findall(r"(\d+) hits here and \1 committed; 0 of \d+ near ties differ, and 0 others", printed)) == 6
    assert "All 216 accuracies" in printed
    assert "Not checked: the other episodes" in printed


@pytest.mark.parametrize("precision", ["fp32", "bf16"])
@pytest.mark.parametrize(("to", "shots", "metric"), [(1, 1, "cosine"), (0, 5, "mahalanobis")])
def test_flipped_hits_are_caught(clone, capsys, to, shots, metric, precision):
    alter(lambda scores: flip(scores, to, shots, metric), precision)
    assert "are not what the images give" in refused(*CHECK)
    failed = re.findall(r"(\d)-shot, (\w+): .* and [1-9]\d* others\n    episode", capsys.readouterr().out)
    assert failed == [(str(shots), metric)]


def test_an_inflated_accuracy_is_caught_at_any_stage_before_any_download(clone):
    def inflate(scores):
        scores.loc[scores.index[-1], "accuracy"] += 0.1

    alter(inflate)
    assert re.search("1 of the 216 accuracies .* episode 12: Stage 3", refused(*CHECK))
    assert not Path("data").exists()


def test_episodes_that_list_other_images_are_caught(clone):
    def reverse(scores):
        scores["queries"] = scores["queries"].to_numpy()[::-1]

    alter(reverse)
    assert "list other queries" in refused(*CHECK)


def test_another_copy_of_the_images_is_named(clone, monkeypatch):
    studies.enter(clone, monkeypatch, standins.mini_imagenet_contents(seeds=(0, 1, 9)))
    assert re.search(r"another copy of the images .* differ are: mini_imagenet/\S+-test.pkl\. ", refused(*CHECK))


@pytest.mark.parametrize(
    ("words", "changes", "message"),
    [
        (["breastmnist"], {}, "is scored all-way"),
        (["mini_imagnet"], {}, "Did you mean 'mini_imagenet'?"),
        (["mini_imagenet"], {"episodic.queries": 53}, "takes 305 forward passes"),
        (["mini_imagenet"], {"seed": 7}, "does not match the study"),
        (["mini_imagenet", "--against", "other"], {}, "is for a rerun"),
    ],
)
def test_what_cannot_be_checked_is_refused_before_any_download(clone, words, changes, message):
    configure(clone, changes)
    assert message in refused(*CHECK[:-1], *words)
    assert not Path("data").exists()


def test_each_draw_has_its_own_episodes_and_leaves_out_shots_that_do_not_fit():
    rows = np.arange(50 * 5 * 95).reshape(50, 5, 95)
    plan = Plan(*[np.empty(0)] * 5, rows[..., :80].reshape(50, 5, 10, 8), rows[..., 80:])
    first, second = (draw_sample(plan, [1, 10], np.random.default_rng(seed)) for seed in (0, 1))
    assert {shots: len(episodes) for shots, episodes in first.episodes.items()} == {1: 2}
    assert len(first.rows) == 2 * 5 * (8 + 15)
    assert set(first.episodes[1]) != set(second.episodes[1])


@pytest.mark.parametrize(("committed", "tied"), [("bf16", [True, True, False]), ("fp32", [True, False, False])])
def test_only_a_hit_within_the_precisions_error_of_a_tie_may_differ(committed, tied):
    features = np.array([[0.0001], [0.05], [0.6], [-1.5], [1.5]])  # Their spread is about 1.
    error = near_ties.allowed_error("fp32", committed)
    assert near_ties.near_ties(lambda moved: moved[:3, 0] > 0, features, error).tolist() == tied
