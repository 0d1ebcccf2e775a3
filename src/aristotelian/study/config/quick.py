"""The small pools of `quick: true`. The sweep, and every size that the paper states, stay as they are."""

from aristotelian.datasets.catalog import DATASETS
from aristotelian.study.config import scope
from aristotelian.study.config.schema import Study

_IMAGES_PER_CLASS = 30
# An episode takes 20 images of a class, and any may be a support with 8 views. So however few images each kept,
# tieredImageNet's 160 test classes would take 25,600 forward passes.
_CLASSES = 40


def with_small_pools(study: Study) -> Study:
    """Give the study as `quick: true` runs it. A cap that is already lower stays."""
    episodic, comparison = study.episodic, study.comparison
    cap = max(_IMAGES_PER_CLASS, max(episodic.shots) + episodic.queries)
    episodic = episodic.model_copy(update={"images_per_class": min(cap, episodic.images_per_class or cap)})
    if own := comparison.validation_images_per_class:
        comparison = comparison.model_copy(update={"validation_images_per_class": min(cap, own)})
    return study.model_copy(update={"quick": True, "episodic": episodic, "comparison": comparison})


def sampled_classes(study: Study, dataset: str) -> tuple[int, int] | None:
    """Give the number of classes that episodes are drawn from, and that of the split, if the first is smaller."""
    if not (study.quick and scope.is_built_in(study, dataset) and DATASETS[dataset].few_shot):
        return None
    cap, whole = max(_CLASSES, 2 * study.episodic.ways), getattr(DATASETS[dataset].classes, study.episodic.split)
    return (cap, whole) if cap < whole else None
