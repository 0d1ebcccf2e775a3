"""The paper's headline numbers."""

import math
from collections.abc import Iterator

import pandas as pd

from aristotelian.datasets.catalog import DATASETS
from aristotelian.protocols.intervals import Z95
from aristotelian.report import paper
from aristotelian.report.claims.evidence import Claim, Gap, Untestable, mean_over_datasets
from aristotelian.report.episodes import mean_variance

# The paper states neither its checkpoints nor its image sizes, so ours may be this many points lower.
_TOLERANCE = 2
_RULE = f"is less than {_TOLERANCE} points below the published figure."


def claims(published: pd.DataFrame) -> Iterator[Claim]:
    for dataset in ("mini_imagenet", "tiered_imagenet"):
        rows = published[(published["method"] == paper.METHOD) & (published["dataset"] == dataset)]
        yield _episodic(dataset, rows.loc[rows.groupby("shots")["accuracy"].idxmax()])
    yield Claim(
        "medmnist_headline",
        "6.3.1, 8",
        f"Stage 2 with Euclidean distance reaches a published mean of {paper.MEDICAL_MEAN}% on MedMNIST.",
        f"Our mean over the eleven datasets {_RULE}",
        experiment="all_way",
        datasets=paper.MEDICAL,
        backbones=["dinov2-large"],
        test=_medical_mean,
        published=f"{paper.MEDICAL_MEAN}%",
        exact=True,
    )
    yield Claim(
        "sweep_headline",
        "6.1",
        f"ViT-L/16 peaks at a published mean of {paper.NATURAL_SWEEP_PEAK}% in the sweep of the few-shot datasets.",
        f"The mean of our four peaks {_RULE}",
        experiment="sweep",
        datasets=paper.NATURAL,
        backbones=["vit-large"],
        test=lambda sweep: [_against(sweep, "max", paper.NATURAL_SWEEP_PEAK)],
        published=f"{paper.NATURAL_SWEEP_PEAK}%",
        exact=True,
    )


def _medical_mean(scores: pd.DataFrame) -> list[Gap]:
    return [_against(scores.query("stage == 2 and metric == 'euclidean'"), "mean", paper.MEDICAL_MEAN)]


def _against(scores: pd.DataFrame, reduce: str, published: float) -> Gap:
    ours, variance = mean_over_datasets(scores, reduce)
    return Gap(f"ours {ours:.1f} minus published", ours - published, Z95 * math.sqrt(variance), -_TOLERANCE)


def _episodic(dataset: str, best: pd.DataFrame) -> Claim:
    """Build the claim for one dataset's headline. `best` has the paper's best cell for each number of shots."""

    def test(scores: pd.DataFrame) -> list[Gap]:
        gaps = []
        for cell in best.itertuples():
            same = (scores["metric"] == cell.metric) & (scores["stage"] == cell.stage) & (scores["shots"] == cell.shots)
            if not same.any():
                raise Untestable(f"{cell.metric} was not run at {cell.shots} shots")
            ours = scores.loc[same, "accuracy"]
            label = f"{cell.shots}-shot, Stage {cell.stage}, ours {ours.mean():.2f} minus published"
            margin = math.hypot(Z95 * math.sqrt(mean_variance(scores[same])), cell.ci95)
            gaps.append(Gap(label, ours.mean() - cell.accuracy, margin, -_TOLERANCE))
        return gaps

    figures = " and ".join(f"{cell.accuracy:.2f}% at {cell.shots}-shot" for cell in best.itertuples())
    return Claim(
        f"{dataset}_headline",
        "6.3.2, 8",
        f"The method reaches a published {figures} on {DATASETS[dataset].title}.",
        f"At the stage and metric that Table 3 has them, each of ours {_RULE}",
        experiment="episodic",
        datasets=[dataset],
        backbones=["vit-large"],
        test=test,
        published=figures,
        exact=True,
    )
