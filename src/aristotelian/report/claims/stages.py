"""Claims about stages and metrics, which the two protocols test."""

from functools import partial

import pandas as pd

from aristotelian.report.claims.evidence import Claim, Gap, episode_gap, image_gap
from aristotelian.report.paper import MEDICAL, MEDICAL_MEAN, NATURAL

# In percentage points.
_NEGLIGIBLE = 2
_SEVERE = 5


def _where(scores: pd.DataFrame, **values: object) -> pd.DataFrame:
    return scores[(scores[list(values)] == pd.Series(values)).all(axis=1)]


def _pca_helps(scores: pd.DataFrame) -> list[Gap]:
    return [
        image_gap(f"{metric}, Stage 2 minus Stage 1", _where(rows, stage=2), _where(rows, stage=1))
        for metric, rows in scores.groupby("metric", sort=False)
    ]


def _words_hold(scores: pd.DataFrame) -> list[Gap]:
    return [image_gap("Stage 3 minus Stage 2", _where(scores, stage=3), _where(scores, stage=2), needed=-_NEGLIGIBLE)]


def _euclidean_leads(scores: pd.DataFrame) -> list[Gap]:
    return [
        image_gap(
            f"Stage {stage}, euclidean minus {rival}", _where(rows, metric="euclidean"), _where(rows, metric=rival)
        )
        for stage, rows in scores.groupby("stage")
        for rival in ("mahalanobis", "cosine")
    ]


def _words_collapse(scores: pd.DataFrame) -> list[Gap]:
    return [
        episode_gap(
            f"{dataset}, Stage 2 minus Stage 3", _where(rows, stage=2, shots=1), _where(rows, stage=3, shots=1), _SEVERE
        )
        for dataset, rows in scores.groupby("dataset", sort=False)
    ]


def _mahalanobis_leads(scores: pd.DataFrame) -> list[Gap]:
    return [
        episode_gap(
            f"{dataset}, {shots}-shot, Stage {stage}, mahalanobis minus {rival}",
            _where(rows, metric="mahalanobis"),
            _where(rows, metric=rival),
        )
        for (dataset, shots, stage), rows in scores[scores["stage"] < 3].groupby(["dataset", "shots", "stage"])
        for rival in ("euclidean", "cosine")
    ]


def _published_collapse(cells: pd.DataFrame) -> str:
    means = _where(cells, shots=1).pivot_table("accuracy", "dataset", "stage", sort=False)
    return "; ".join(f"{dataset}: {fall:+.1f}" for dataset, fall in (means[2] - means[3]).items())


def _published_leads(cells: pd.DataFrame) -> str:
    wide = cells[cells["stage"] < 3].pivot(index=["dataset", "shots", "stage"], columns="metric", values="accuracy")
    leads = wide[["euclidean", "cosine"]].rsub(wide["mahalanobis"], axis=0).to_numpy()
    return f"Ahead in {(leads > 0).sum()} of {leads.size} comparisons, by {leads.min():+.1f} to {leads.max():+.1f}"


_all_way_claim = partial(Claim, experiment="all_way", datasets=MEDICAL, backbones=["dinov2-large"])
_episodic_claim = partial(Claim, experiment="episodic", datasets=NATURAL, backbones=["vit-large"])

CLAIMS = [
    _all_way_claim(
        "pca_helps",
        "6.3.1",
        "On medical images, PCA raises all-way accuracy under every metric.",
        "For each metric, Stage 2 beats Stage 1.",
        test=_pca_helps,
        published="Plotted in its Figure 4, with no number",
    ),
    _all_way_claim(
        "words_hold_all_way",
        "6.3.1",
        "Stage 3 costs almost no all-way accuracy.",
        f"Averaged over metrics, Stage 3 is less than {_NEGLIGIBLE} points below Stage 2.",
        test=_words_hold,
        published="Plotted in its Figure 4, with no number",
    ),
    _all_way_claim(
        "euclidean_leads_all_way",
        "6.3.1",
        "Euclidean distance leads the all-way protocol.",
        "At each stage, it beats both other metrics.",
        test=_euclidean_leads,
        published=f"A mean of {MEDICAL_MEAN}% at Stage 2, with the other metrics plotted in its Figure 4",
    ),
    _episodic_claim(
        "words_collapse_in_episodes",
        "6.3.2",
        "Stage 3 collapses in few-shot episodes.",
        f"On each dataset at 1 shot, averaged over metrics, Stage 3 is over {_SEVERE} points below Stage 2.",
        test=_words_collapse,
        published=_published_collapse,
    ),
    _episodic_claim(
        "mahalanobis_leads_episodes",
        "6.3.2",
        "Mahalanobis distance leads the episodes on every dataset.",
        "At Stages 1 and 2, it beats both other metrics for each dataset and number of shots.",
        test=_mahalanobis_leads,
        published=_published_leads,
    ),
]
