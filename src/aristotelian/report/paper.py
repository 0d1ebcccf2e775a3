"""What the paper ran and what it published, beyond the tables in `data/published`."""

from aristotelian.backbones.catalog import BACKBONES
from aristotelian.config import scope
from aristotelian.config.schema import Study
from aristotelian.datasets.catalog import MEDMNIST

CITATION = "Aristotelian Manifolds (arXiv 2608.20682)"
METHOD = "Aristotelian"

NATURAL = ("mini_imagenet", "tiered_imagenet", "cifar_fs", "fc100")
MEDICAL = tuple(MEDMNIST)

# Published, in percent: sections 6.3.1 and 6.1.
MEDICAL_MEAN = 81.4
EARLIER_MEDICAL_MEAN = 81.0
NATURAL_SWEEP_PEAK = 96.6

# The stage and metric of its headline numbers.
HEADLINES = {"episodic": (1, "mahalanobis"), "all_way": (2, "euclidean")}

# The paper does not say which checkpoint of ViT-L/16 it used, so timm's counts as much as Google's.
_COUNTS_AS = dict.fromkeys(("vit-large-augreg", BACKBONES["vit-large-augreg"].checkpoint), "vit-large")
# What it publishes a cell of Tables 3 and 4 for: each dataset, stage, metric and number of shots.
WAYS, SHOTS = 5, (1, 5)
CELLS = len(NATURAL) * 3 * 3 * len(SHOTS)

_FREE = {"datasets", "backbones", "metrics", "shots", "every_layer", "images_per_class"}


def counts_as(backbone: str) -> str:
    """The name under which the paper's claims and published figures know a backbone."""
    return _COUNTS_AS.get(backbone, backbone)


def has_cells(study: Study, pair: scope.Pair) -> bool:
    """Whether Table 3 or 4 has published figures for the study's episodes on this dataset and backbone."""
    same_task = study.episodic.ways == WAYS and not set(SHOTS).isdisjoint(study.episodic.shots)
    return same_task and pair.dataset in NATURAL and counts_as(pair.backbone) == "vit-large"


def departures(study: Study, role: str, dataset: str) -> list[str]:
    """The settings by which a score's protocol differs from the paper's. What it leaves unstated is free.

    So is a cap on the episodes' pool, which changes their expected accuracy in no way, and which the intervals cover.
    """
    paper = Study(name=study.name, selection="test")
    found = [
        name
        for name in ("selection", "image_size", "pooling", "stage3_components")
        if getattr(study, name) != getattr(paper, name)
    ]
    for section in dict.fromkeys(("sweep", role)):
        ours, theirs = (getattr(each, section).model_dump(exclude=_FREE) for each in (study, paper))
        found += [f"{section}.{name}" for name in ours if ours[name] != theirs[name]]
    if scope.reduced_resolution(study, dataset):
        found.append("resolution")
    return found
