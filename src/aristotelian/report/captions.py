"""The sentences that keep an output from passing for the paper's own."""

from collections.abc import Iterable

from aristotelian.backbones.catalog import RANDOM
from aristotelian.config import scope
from aristotelian.datasets.catalog import DATASETS
from aristotelian.report.material import Material

_SELECTIONS = {
    "validation": "Layers and sizes were chosen on validation data.",
    "test": "Layers and sizes were chosen on test data, as in the paper, which flatters the results.",
    "fixed": "The layer and sizes were fixed in the config.",
}


def conditions(material: Material) -> str:
    """The study, and how its images were embedded."""
    study, scores = material.study, material.scores
    pooling = {"mean": "mean", "cls": "CLS"}[study.pooling]
    precisions = " and ".join(scores["precision"].unique())
    text = f"Study {study.name}: {study.image_size} px input, {pooling} pooling, {precisions}."
    for name in scores["backbone"].unique():
        if (weights := scope.backbone_spec(study, name).weights) == RANDOM:
            text += f" {name} has {weights.upper()} weights, so its scores mean nothing."
    return text


def selection(material: Material) -> str:
    return _SELECTIONS[material.scores["selection"].iloc[0]]


def dataset_list(material: Material, names: Iterable[str]) -> str:
    """Titles, with the resolution of any file that is smaller than the paper's."""
    titles = []
    for name in names:
        dataset, resolution = DATASETS[name], scope.resolution(material.study, name)
        titles.append(dataset.title + (f" ({resolution} px)" if resolution < max(dataset.files) else ""))
    return ", ".join(titles)


def count(values: Iterable[int]) -> str:
    """A number of images, or the range of them over datasets."""
    least, most = min(values := list(values)), max(values)
    return f"{least:,}" if least == most else f"{least:,} to {most:,}"
