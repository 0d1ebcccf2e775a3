"""What the paper ran and what it published, beyond the tables in `data/published`."""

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

_FREE = {"datasets", "backbones", "metrics", "shots"}


def departures(study: Study, role: str, dataset: str) -> list[str]:
    """The settings by which a score's protocol differs from the paper's. What it leaves unstated is free."""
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
