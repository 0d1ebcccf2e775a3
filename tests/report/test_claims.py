"""Each rule, on made-up scores of the paper's study that bear it out, contradict it, or leave it open."""

import numpy as np
import pytest
from support import made_up

from aristotelian.backbones.catalog import BACKBONES
from aristotelian.protocols.scores import pack_hits
from aristotelian.report.claims import headlines, layers, stages
from aristotelian.report.claims.evidence import Gap
from aristotelian.report.claims.verdicts import evaluate_claim

CLAIMS = {claim.name: claim for claim in (*layers.CLAIMS, *stages.CLAIMS, *headlines.claims(made_up.PUBLISHED))}
PAPER = made_up.study()


def size(frame):
    return frame["backbone"].map(list(BACKBONES).index) - 5


# claim: (the accuracy at which it is on the edge, a pattern that it asserts)
PATTERNS = {
    "rises_with_depth": (70, lambda frame: 40 * (frame["height"] - 0.5)),
    "natural_peaks_last": (70, lambda frame: 15 * (frame["height"] > 0.75)),
    "medical_mound": (70, lambda frame: 15 * frame["height"].between(0.34, 0.66)),
    "raw_leads_sweep": (70, lambda frame: 15 * (frame["stage"] == 1)),
    "larger_is_better": (55, lambda frame: 7 * size(frame)),
    "transformers_lead": (70, lambda frame: 15 * frame["backbone"].str.contains("vit|dino")),
    "vit_large_for_few_shot": (70, lambda frame: 15 * (frame["backbone"] == "vit-large-augreg")),
    "dinov2_large_for_medmnist": (70, lambda frame: 15 * (frame["backbone"] == "dinov2-large")),
    "pca_helps": (70, lambda frame: 3 * (frame["stage"] == 2)),
    "words_hold_all_way": (lambda frame: 70 - 2 * (frame["stage"] == 3), lambda frame: 1.5 * (frame["stage"] == 3)),
    "euclidean_leads_all_way": (70, lambda frame: 3 * (frame["metric"] == "euclidean")),
    "words_collapse_in_episodes": (
        lambda frame: 70 - 5 * (frame["stage"] == 3),
        lambda frame: -3 * (frame["stage"] == 3),
    ),
    "mahalanobis_leads_episodes": (70, lambda frame: 3 * (frame["metric"] == "mahalanobis")),
    "mini_imagenet_headline": (lambda frame: frame["shots"].map({1: 87.93, 5: 95.89}), lambda frame: 2),
    "tiered_imagenet_headline": (lambda frame: frame["shots"].map({1: 92.53, 5: 96.5}), lambda frame: 2),
    "medmnist_headline": (79.4, lambda frame: 2),
    "sweep_headline": (94.6, lambda frame: 3),
}


def verdict(name, sign, study=PAPER):
    edge, pattern = PATTERNS[name]

    def accuracy(frame):
        # Episodes scatter evenly about their mean, and differently for each metric and stage.
        spread = frame["stage"] + frame["metric"].str.len() / 3 if "episode" in frame else 0
        scatter = spread * (frame.get("episode", 0) % 2 - 0.5)
        return (edge(frame) if callable(edge) else edge) + sign * pattern(frame) + scatter

    return evaluate_claim(CLAIMS[name], study, made_up.scores(study, CLAIMS[name].experiment, accuracy))


@pytest.mark.parametrize(("sign", "expected"), [(1, "holds"), (-1, "fails"), (0.001, "inconclusive")])
@pytest.mark.parametrize("name", CLAIMS)
def test_a_rule_holds_fails_or_is_open_as_the_scores_say(name, sign, expected):
    row = verdict(name, sign)
    assert (row["verdict"], row["scope"]) == (expected, "As in the paper."), row["ours"]


def test_one_clear_exception_fails_a_claim_about_every_dataset():
    def accuracy(frame):
        exception = (frame["dataset"] == "tiered_imagenet") & (frame["shots"] == 5) & (frame["stage"] == 2)
        return 80 + (frame["metric"] == "mahalanobis") * np.where(exception, -1, 5)

    row = evaluate_claim(CLAIMS["mahalanobis_leads_episodes"], PAPER, made_up.scores(PAPER, "episodic", accuracy))
    assert row["verdict"] == "fails"
    assert row["ours"].startswith("30 of 32 comparisons hold; the weakest is tiered_imagenet, 5-shot, Stage 2")


def test_a_verdict_on_another_backbone_and_fewer_datasets_says_so():
    row = verdict("pca_helps", 1, made_up.study("studies/laptop.yaml"))
    assert row["verdict"] == "holds"
    assert row["scope"] == (
        "On dinov2-small, where the paper has dinov2-large. On 3 of the paper's 11 datasets. "
        "The protocol differs in resolution."
    )


@pytest.mark.parametrize("name", ["mini_imagenet_headline", "tiered_imagenet_headline", "vit_large_for_few_shot"])
def test_a_published_number_or_an_absent_backbone_is_not_testable_on_a_laptop(name):
    assert verdict(name, 1, made_up.study("studies/laptop.yaml"))["verdict"] == "not testable"


def test_a_mean_over_fewer_datasets_is_never_set_against_the_published_mean():
    row = verdict("medmnist_headline", 1, made_up.study("studies/laptop.yaml"))
    assert (row["verdict"], row["ours"]) == ("not testable", "")


def test_a_published_number_is_not_testable_under_another_protocol():
    row = verdict("mini_imagenet_headline", 1, made_up.study(selection="validation"))
    assert (row["verdict"], row["scope"]) == ("not testable", "The protocol differs in selection.")


@pytest.mark.parametrize("backbone", ["vit-large", "vit-large-augreg"])
def test_a_published_number_is_testable_on_either_vit_large_and_on_a_capped_pool(backbone):
    study = made_up.study(
        episodic={"datasets": "mini_imagenet", "backbones": backbone, "images_per_class": 30}, tables={}
    )
    row = verdict("mini_imagenet_headline", 1, study)
    assert (row["verdict"], row["scope"]) == ("holds", "Episodes were drawn from at most 30 images a class.")


def test_a_lead_that_rests_on_a_few_images_is_inconclusive_however_many_episodes_repeat_it():
    scores = made_up.scores(PAPER, "episodic", lambda frame: 0).query("dataset == 'fc100'")
    # Mahalanobis distance alone gets 40 of the 600 images right, and the others alone get another 30.
    kinds = np.random.default_rng(0).permutation(600)[made_up.episodes(100).queries[scores["episode"] - 1]]
    right = np.where((scores["metric"] == "mahalanobis").to_numpy()[:, None, None], kinds < 40, kinds >= 570)
    scores = scores.assign(hits=list(map(pack_hits, right)), accuracy=100 * right.mean(axis=(1, 2)))
    gap = CLAIMS["mahalanobis_leads_episodes"].test(scores)[0]
    by_episode = scores.query("stage == 1 and shots == 1").pivot(index="episode", columns="metric", values="accuracy")
    assert gap.points > 1.96 * (by_episode["mahalanobis"] - by_episode["euclidean"]).sem()
    assert gap.verdict == "inconclusive"


def test_the_papers_own_figures_for_its_episodic_claims_come_from_its_tables():
    cells = made_up.PUBLISHED.query("method == 'Aristotelian'")
    assert CLAIMS["mahalanobis_leads_episodes"].published(cells).startswith("Ahead in 30 of 32 comparisons, by -0.3 to")
    assert CLAIMS["words_collapse_in_episodes"].published(cells).startswith("mini_imagenet: +39.0;")


def test_a_rule_whose_metric_was_not_run_is_not_testable():
    study = made_up.study(all_way={"datasets": ["breastmnist"], "backbones": ["resnet18"], "metrics": ["euclidean"]})
    assert verdict("euclidean_leads_all_way", 1, study)["verdict"] == "not testable"


@pytest.mark.parametrize(("shift", "disputed"), [(0, 0), (4, 8), (49, 98)])
def test_an_interval_comes_from_the_images_on_which_the_two_sides_differ(shift, disputed):
    scores = made_up.scores(PAPER, "all_way", lambda frame: 50).query("dataset == 'octmnist'").assign(n_evaluated=98)
    scores["hits"] = [pack_hits(np.roll(np.arange(98) < 49, shift * (stage == 3))) for stage in scores["stage"]]
    (gap,) = CLAIMS["words_hold_all_way"].test(scores)
    assert gap == Gap("Stage 3 minus Stage 2", 0, pytest.approx(1.96 * (disputed + 2) ** 0.5), -2)
