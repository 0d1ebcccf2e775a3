"""Sentences for captions that state a result's conditions, so that it is not mistaken for the paper's."""

from collections.abc import Collection, Iterable, Sequence

import pandas as pd

from aristotelian.backbones.catalog import RANDOM
from aristotelian.report import paper
from aristotelian.report.inputs import ReportInputs
from aristotelian.study.config import scope
from aristotelian.study.config.quick import sampled_classes
from aristotelian.study.config.schema import Study

SELECTIONS = {
    "validation": "Layers and sizes were chosen on validation data.",
    "test": "Layers and sizes were chosen on test data, as in the paper, which inflates the accuracies.",
    "fixed": "The layer and sizes were fixed in the config.",
}
RECONSTRUCTION = "a reconstruction, from CIFAR-100, of the FC100 archives that the paper cites"


def conditions(inputs: ReportInputs) -> str:
    """Name the study, and say how its images were embedded."""
    study, scores = inputs.study, inputs.scores
    pooling = {"mean": "mean", "cls": "CLS"}[study.pooling]
    precisions = " and ".join(scores["precision"].unique())
    text = f"Study {study.name}: {study.image_size} px input, {pooling} pooling, {precisions}."
    for name in scores["backbone"].unique():
        if (weights := scope.backbone_spec(study, name).weights) == RANDOM:
            text += f" {name} has {weights.upper()} weights, so its scores mean nothing."
    datasets = scores["dataset"].unique()
    return " ".join([text, *seeds(study, scores), *copies(scores), *versions(study, datasets), *quick(study, scores)])


def seeds(study: Study, scores: pd.DataFrame) -> list[str]:
    """Say which of the study's `seeds` the scores have, if it has several."""
    if len(study.seeds) < 2:
        return []
    if scores["seed"].nunique() == 1:
        return [f"Of the study's seeds, this has only {study.seeds[0]}."]
    return [f"Means are over the seeds {listed(list(map(str, study.seeds)))}, whose spread any 95% interval includes."]


def quick(study: Study, scores: pd.DataFrame) -> list[str]:
    """Say how `quick` shrank the pools, if `scores` are of episodes."""
    if not study.quick or "shots" not in scores or not (datasets := scores.dropna(subset="shots")["dataset"]).size:
        return []
    sentences = [f"This is a quick run (quick=true), with {pool(study.episodic.images_per_class)} a class."]
    for name in datasets.unique():
        if sampled := sampled_classes(study, name):
            sentences.append(
                f"{scope.title(name)}'s episodes come from a random {sampled[0]} of its {sampled[1]} "
                f"{study.episodic.split} classes, and the intervals that cover the draw of images cover that draw too."
            )
    return sentences


def is_reconstruction(study: Study, dataset: str) -> bool:
    """Say whether the dataset is `fc100_mtl` by our recipe, and not from the user's own archives."""
    return dataset == "fc100_mtl" and not scope.dataset_options(study, dataset).folder


def reconstructions(study: Study, datasets: Collection[str]) -> list[str]:
    return [f"{scope.title(name)} is {RECONSTRUCTION}." for name in datasets if is_reconstruction(study, name)]


def versions(study: Study, datasets: Collection[str]) -> list[str]:
    """Give a sentence for each dataset that is a reconstruction, and for each that means leave out."""
    return [
        *reconstructions(study, datasets),
        *(f"Any mean over datasets leaves out {scope.title(name)}." for name in paper.repeats(datasets)),
    ]


def tiered_copy(study: Study) -> list[str]:
    """Warn that our download of tieredImageNet may not be the paper's copy, unless the study reads the user's own."""
    if scope.dataset_options(study, "tiered_imagenet").folder:
        return []
    return [
        "The paper's tieredImageNet, to judge by its archives' size, is probably sharper than the "
        f"{scope.resolution(study, 'tiered_imagenet')} px copy that we download, which may score lower."
    ]


def copies(scores: pd.DataFrame) -> list[str]:
    """Give a sentence for each known copy of a dataset that was used in place of the publishers' files."""
    return [
        f"{' and '.join(map(scope.title, datasets))} came from {copy}."
        for copy, datasets in scores.groupby("copy", sort=False)["dataset"].unique().items()
        if copy
    ]


def pool(images_per_class: int | None) -> str:
    return f"at most {images_per_class} images" if images_per_class else "all images"


def selection(inputs: ReportInputs) -> str:
    return SELECTIONS[inputs.scores["selection"].iloc[0]]


def own_images(inputs: ReportInputs) -> list[str]:
    options = {name: scope.dataset_options(inputs.study, name) for name in inputs.scores["dataset"].unique()}
    return [
        f"{scope.title(name)} was read from local files ({'one image a lesion' if name == 'ham10000' else own.way})."
        for name, own in options.items()
        if own.folder
    ]


def dataset_list(inputs: ReportInputs, names: Iterable[str]) -> str:
    """List the datasets' titles, with the resolution of any that is lower than the paper's."""
    titles = []
    for name in names:
        resolution = scope.reduced_resolution(inputs.study, name)
        titles.append(scope.title(name) + (f" ({resolution} px)" if resolution else ""))
    return ", ".join(titles)


def sweep(inputs: ReportInputs) -> str:
    """Describe the images and settings of the sweep behind a figure."""
    study, scores = inputs.study, inputs.scores
    return (
        f"The sweep scored {count(scores['n_evaluated'])} {study.selection} images, with at most "
        f"{study.sweep.labelled_per_class} labelled images a class and {count(scores['n_unlabelled'])} unlabelled, "
        f"on {dataset_list(inputs, scores['dataset'].unique())}. {conditions(inputs)}"
    )


def all_way(inputs: ReportInputs) -> str:
    """Describe the images and settings of the all-way trials behind a figure."""
    protocol, scores = inputs.study.all_way, inputs.scores
    same = scores.loc[scores["identical_trials"], "dataset"].unique()
    repeats = f" Every trial of {dataset_list(inputs, same)} drew the same images." if len(same) else ""
    return (
        f"{count(scores['n_evaluated'])} {protocol.split} images were scored, with at most "
        f"{protocol.labelled_per_class} labelled images a class, on "
        f"{dataset_list(inputs, scores['dataset'].unique())}.{repeats} {selection(inputs)} {conditions(inputs)}"
    )


def listed(items: Sequence[str]) -> str:
    """Join names as in a sentence: `a, b and c`."""
    return f"{', '.join(items[:-1])} and {items[-1]}" if len(items) > 1 else items[0]


def count(values: Iterable[int]) -> str:
    """Format a number of images, or a range if the datasets differ."""
    least, most = min(values := list(values)), max(values)
    return f"{least:,}" if least == most else f"{least:,} to {most:,}"
