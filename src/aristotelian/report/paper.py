"""The paper's datasets, settings and headline numbers. Its tables are in `data/published`."""

from collections.abc import Iterable

from aristotelian.backbones.catalog import BACKBONES
from aristotelian.datasets.catalog import MEDMNIST
from aristotelian.study.config import scope
from aristotelian.study.config.schema import Study

CITATION = "Aristotelian Manifolds (arXiv 2608.20682)"
METHOD = "Aristotelian"

NATURAL = ("mini_imagenet", "tiered_imagenet", "cifar_fs", "fc100")
MEDICAL = tuple(MEDMNIST)
# Other versions of the paper's datasets. Each is set beside the same published cells, and is no further dataset.
VERSIONS = {"fc100_mtl": "fc100"}

# Published, in percent: sections 6.3.1 and 6.1.
MEDICAL_MEAN = 81.4
EARLIER_MEDICAL_MEAN = 81.0
NATURAL_SWEEP_PEAK = 96.6

# The stage and metric of its headline numbers.
HEADLINES = {"episodic": (1, "mahalanobis"), "all_way": (2, "euclidean")}

# The paper does not say which checkpoint of ViT-L/16 it used, so both timm's and Google's count as its backbone.
_COUNTS_AS = dict.fromkeys(("vit-large-augreg", BACKBONES["vit-large-augreg"].checkpoint), "vit-large")
# Tables 3 and 4 have a cell for each dataset, each of 3 stages and 3 metrics, and each number of shots.
WAYS, SHOTS = 5, (1, 5)
CELLS = len(NATURAL) * 3 * 3 * len(SHOTS)

_NOT_DEPARTURES = {"datasets", "backbones", "metrics", "shots", "every_layer", "tied_layers", "images_per_class"}


def counts_as(backbone: str) -> str:
    """Give the name that the paper's claims and published figures use for a backbone."""
    return _COUNTS_AS.get(backbone, backbone)


def published_as(dataset: str) -> str:
    """Give the name that the paper's published figures use for a dataset."""
    return VERSIONS.get(dataset, dataset)


def repeats(datasets: Iterable[str]) -> list[str]:
    """List the datasets that are a version of another of them. Counts and means over datasets leave these out."""
    present = set(datasets)
    return [version for version, dataset in VERSIONS.items() if {version, dataset} <= present]


def has_cells(study: Study, pair: scope.Pair) -> bool:
    """Say whether Table 3 or 4 has published figures for the study's episodes on this dataset and backbone."""
    same_task = study.episodic.ways == WAYS and not set(SHOTS).isdisjoint(study.episodic.shots)
    return same_task and published_as(pair.dataset) in NATURAL and counts_as(pair.backbone) == "vit-large"


def departures(study: Study, experiment: str, dataset: str) -> list[str]:
    """List the settings in which an experiment's protocol differs from the paper's.

    Settings that the paper does not state are ignored. So is a cap on the images that episodes are drawn from, because
    it does not change their expected accuracy, and the intervals allow for it.
    """
    paper = Study(name=study.name, selection="test")
    found = [
        name
        for name in ("selection", "image_size", "pooling", "stage3_components")
        if getattr(study, name) != getattr(paper, name)
    ]
    for section in dict.fromkeys(("sweep", experiment)):
        ours, theirs = (getattr(each, section).model_dump(exclude=_NOT_DEPARTURES) for each in (study, paper))
        found += [f"{section}.{name}" for name in ours if ours[name] != theirs[name]]
    if scope.reduced_resolution(study, dataset):
        found.append("resolution")
    return found
