"""Claims about depth and about backbones, which the sweep tests."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise, product

import numpy as np
import pandas as pd

from aristotelian.backbones.catalog import BACKBONES
from aristotelian.report.claims.evidence import Claim, Gap, Untestable, image_gap
from aristotelian.report.paper import MEDICAL, NATURAL, NATURAL_SWEEP_PEAK, counts_as

_PAPER_BACKBONES = ("vit-large", "dinov2-large")


def _for_each_backbone(test: Callable[[str, pd.DataFrame], list[Gap]]) -> Callable[[pd.DataFrame], list[Gap]]:
    return lambda sweep: [gap for name, rows in sweep.groupby("backbone", sort=False) for gap in test(name, rows)]


def _slices(sweep: pd.DataFrame, count: int) -> list[pd.DataFrame]:
    """Split the sweep by depth into `count` equal ranges of layers, shallowest first."""
    position = np.ceil(count * sweep["depth"] / sweep["depth"].max())
    return [sweep[position == number] for number in range(1, count + 1)]


def _rises(name: str, sweep: pd.DataFrame) -> list[Gap]:
    first, middle, last = _slices(sweep[sweep["stage"] == 1], 3)
    return [
        image_gap(f"{name}, middle third minus first", middle, first),
        image_gap(f"{name}, last third minus middle", last, middle),
    ]


def _peaks_last(name: str, sweep: pd.DataFrame) -> list[Gap]:
    *earlier, last = _slices(sweep, 4)
    return [image_gap(f"{name}, last quarter minus the rest", last, pd.concat(earlier), "max")]


def _peaks_in_middle(name: str, sweep: pd.DataFrame) -> list[Gap]:
    raw = sweep[sweep["stage"] == 1]
    first, middle, _ = _slices(raw, 3)
    return [
        image_gap(f"{name}, middle third minus first", middle, first),
        image_gap(f"{name}, middle third minus last two", middle, raw[raw["depth"] >= raw["depth"].max() - 1]),
    ]


def _raw_leads(name: str, sweep: pd.DataFrame) -> list[Gap]:
    stages = dict(iter(sweep.groupby("stage")))
    return [image_gap(f"{name}, Stage 1 minus Stage {stage}", stages[1], stages[stage]) for stage in (2, 3)]


def _peak_gap(sweep: pd.DataFrame, first: str, second: str) -> list[Gap]:
    """Compare two backbones' best accuracies, on the datasets that both were swept on."""
    one, other = sweep[sweep["backbone"] == first], sweep[sweep["backbone"] == second]
    one, other = one[one["dataset"].isin(other["dataset"])], other[other["dataset"].isin(one["dataset"])]
    return [image_gap(f"{first} minus {second}", one, other, "max")] if len(one) else []


def _peak_gaps(sweep: pd.DataFrame, matches: list[tuple[str, str]], reason: str) -> list[Gap]:
    if not (gaps := [gap for match in matches for gap in _peak_gap(sweep, *match)]):
        raise Untestable(reason)
    return gaps


def _is_best(name: str) -> Callable[[pd.DataFrame], list[Gap]]:
    def test(sweep: pd.DataFrame) -> list[Gap]:
        swept = sweep["backbone"].unique()
        matches = [(own, rival) for own, rival in product(swept, swept) if counts_as(own) == name != counts_as(rival)]
        return _peak_gaps(sweep, matches, f"the sweep does not have {name} and a rival")

    return test


def _larger_is_better(sweep: pd.DataFrame) -> list[Gap]:
    swept = [spec for name, spec in BACKBONES.items() if name in set(sweep["backbone"])]
    matches = [
        (larger.name, smaller.name)
        for smaller, larger in pairwise(swept)
        if smaller.family == larger.family and counts_as(smaller.name) != counts_as(larger.name)
    ]
    return _peak_gaps(sweep, matches, "the sweep has no two backbones of one family")


def _transformers_lead(sweep: pd.DataFrame) -> list[Gap]:
    means = sweep.groupby(["backbone", "dataset"])["accuracy"].max().groupby("backbone").mean()
    ranked = [BACKBONES[name] for name in means.sort_values(ascending=False, kind="stable").index if name in BACKBONES]
    matches = [(one.name, other.name) for one in ranked if one.patch for other in ranked if not other.patch]
    return _peak_gaps(sweep, matches[:1], "the sweep does not have both a built-in transformer and a built-in CNN")


_natural_claim = partial(Claim, experiment="sweep", datasets=NATURAL)
_medical_claim = partial(Claim, experiment="sweep", datasets=MEDICAL)

CLAIMS = [
    _natural_claim(
        "rises_with_depth",
        "6.2",
        "On natural images, accuracy rises with depth.",
        "At Stage 1, the middle third of the layers beats the first third, and the last third beats the middle.",
        backbones=_PAPER_BACKBONES,
        test=_for_each_backbone(_rises),
        published="Plotted in its Figure 3, with no number",
    ),
    _natural_claim(
        "natural_peaks_last",
        "Appendix B",
        "On natural images, the best layer is among the last.",
        "The best score in the last quarter of the layers beats the best before it.",
        backbones=_PAPER_BACKBONES,
        test=_for_each_backbone(_peaks_last),
        published="Plotted in its Figure 5, with no number",
    ),
    _medical_claim(
        "medical_mound",
        "6.2",
        "On medical images, accuracy peaks in mid-network and falls in the deepest layers.",
        "At Stage 1, the middle third of the layers beats both the first third and the last two layers.",
        backbones=["dinov2-large"],
        test=_for_each_backbone(_peaks_in_middle),
        published="Plotted in its Figure 3, with no number",
    ),
    _natural_claim(
        "raw_leads_sweep",
        "6.2",
        "On natural images, raw features lead both compressed stages across the network.",
        "Averaged over layers and sizes, Stage 1 beats Stages 2 and 3.",
        backbones=_PAPER_BACKBONES,
        test=_for_each_backbone(_raw_leads),
        published="Plotted in its Figure 3, with no number",
    ),
    _natural_claim(
        "larger_is_better",
        "6.1",
        "On natural images, accuracy grows with a backbone's size.",
        "Within each family, each backbone's peak beats that of the next smaller one.",
        test=_larger_is_better,
        published="Plotted in its Figure 1, with no number",
    ),
    _natural_claim(
        "transformers_lead",
        "6.1",
        "On natural images, transformers lead CNNs.",
        "The best transformer's peak beats the best CNN's.",
        test=_transformers_lead,
        published="Plotted in its Figure 1, with no number",
    ),
    _natural_claim(
        "vit_large_for_few_shot",
        "5.3, 6.1",
        "ViT-L/16 is the best backbone for the few-shot datasets.",
        "Its peak beats every other backbone's.",
        test=_is_best("vit-large"),
        published=f"A mean peak of {NATURAL_SWEEP_PEAK}%, with the others plotted in its Figure 1",
    ),
    _medical_claim(
        "dinov2_large_for_medmnist",
        "5.3",
        "DINOv2-L/14 is the best backbone for MedMNIST.",
        "Its peak beats every other backbone's.",
        test=_is_best("dinov2-large"),
        published="Plotted in its Figure 1, with no number",
    ),
]
