"""What a study's settings come to: its backbones, and the pairs of dataset and backbone that each step runs."""

from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import NamedTuple

from aristotelian.backbones.catalog import BACKBONES, BackboneSpec, find_backbone
from aristotelian.datasets.catalog import DATASETS
from aristotelian.errors import unknown
from aristotelian.study.config.schema import AllWay, BackboneOptions, DatasetOptions, Episodic, MethodEntry, Study
from aristotelian.study.methods.sources import MethodSource, find_method

# An experiment gives one kind of scores. These three draw images of their own, which the others use too.
SAMPLED = ("sweep", "all_way", "episodic")
# The paper's method is scored on test data with layers selected on validation data, and with layers selected on test
# data. It is also scored on validation data, to choose its stage and metric.
VALIDATION_EXPERIMENTS = ("val_selected", "test_selected", "val_scored", "ablations")
COMPARISON_EXPERIMENTS = (*VALIDATION_EXPERIMENTS, "methods", "alignment")
# `every_layer` is Stage 1's episodes at every layer, and `tied_layers` each stage's at the sweep's tied layers.
EXPERIMENTS = (*SAMPLED, "every_layer", "tied_layers", *COMPARISON_EXPERIMENTS)
# These describe the layers, and enter no mean over `seeds`.
_RUN_ONCE = ("every_layer", "tied_layers", "alignment")

# The settings of each experiment that decide which images it embeds.
SIZES = {
    "sweep": {"unlabelled", "labelled_per_class", "evaluated"},
    "all_way": {"unlabelled_per_class", "labelled_per_class", "trials", "evaluated"},
    "episodic": {"unlabelled", "ways", "shots", "queries", "episodes", "images_per_class"},
}

_TABLE4 = ("cifar_fs", "fc100", "fc100_mtl")


class Pair(NamedTuple):
    dataset: str
    backbone: str


def protocols(study: Study) -> dict[str, AllWay | Episodic]:
    return {"all_way": study.all_way, "episodic": study.episodic}


def is_built_in(study: Study, dataset: str) -> bool:
    """A dataset with `images` is the user's own, even under a name that we have since given to a built-in one."""
    return dataset in DATASETS and not dataset_options(study, dataset).images


def protocol_of(study: Study, dataset: str) -> str:
    """The protocol that a dataset is evaluated by."""
    few_shot = DATASETS[dataset].few_shot if is_built_in(study, dataset) else dataset in study.episodic.datasets
    return "episodic" if few_shot else "all_way"


def title(dataset: str) -> str:
    return DATASETS[dataset].title if dataset in DATASETS else dataset


def datasets(study: Study) -> list[str]:
    return list(dict.fromkeys([*study.all_way.datasets, *study.episodic.datasets, *study.sweep.datasets]))


def backbones(study: Study) -> list[str]:
    return list(dict.fromkeys([*study.episodic.backbones, *study.all_way.backbones, *study.sweep.backbones]))


def all_backbones(study: Study) -> list[str]:
    """List `backbones`, and those that only a method of the comparison reads."""
    return list(
        dict.fromkeys([*backbones(study), *(name for each in study.comparison.methods for name in each.backbones)])
    )


def further(entry: MethodEntry, pair: Pair) -> list[str]:
    """List the backbones that an entry reads beside the pair's own."""
    return [name for name in dict.fromkeys(entry.backbones) if name != pair.backbone]


def pairs(study: Study, experiment: str) -> list[Pair]:
    """The pairs that one of `EXPERIMENTS` runs."""
    if experiment == "every_layer":
        return pairs(study, "episodic") if study.episodic.every_layer else []
    if experiment == "tied_layers":
        named = study.episodic.tied_layers if study.episodic.layer is None else []
        return [pair for pair in pairs(study, "episodic") if pair.dataset in named]
    if experiment in VALIDATION_EXPERIMENTS and not study.comparison.validation:
        return []
    if experiment in COMPARISON_EXPERIMENTS:
        experiments = ("sweep",) if experiment == "alignment" else protocols(study)
        return [pair for each in experiments for pair in pairs(study, each) if study.comparison.methods]
    if experiment != "sweep":
        protocol = protocols(study)[experiment]
        return [Pair(*pair) for pair in product(protocol.datasets, protocol.backbones)]
    swept = [Pair(*pair) for pair in product(datasets(study), study.sweep.backbones)]
    for name, protocol in protocols(study).items():
        swept += pairs(study, name) if protocol.layer is None else []
    return list(dict.fromkeys(swept))


def all_pairs(study: Study) -> list[tuple[str, Pair]]:
    return [(experiment, pair) for experiment in EXPERIMENTS for pair in pairs(study, experiment)]


def methods(study: Study) -> list[MethodSource]:
    return [find_method(entry.method, study._folder) for entry in study.comparison.methods]


def seeds(study: Study, experiment: str) -> list[int | None]:
    """The seeds that an experiment is run with. A study without `seeds` has only None, which stands for its `seed`."""
    return [*study.seeds[: 1 if experiment in _RUN_ONCE else None]] or [None]


def with_seed(study: Study, seed: int | None) -> Study:
    """The settings that one of `seeds` draws under. The splits remain those of the study itself."""
    return study if seed is None else study.model_copy(update={"seed": seed})


def as_run(study: Study, experiment: str) -> Study:
    """The settings that an experiment runs under. The comparison's are the same whatever the study's `selection` is."""
    if experiment not in (*VALIDATION_EXPERIMENTS, "methods") or not study.comparison.validation:
        return study
    study = study.model_copy(update={"selection": "test" if experiment == "test_selected" else "validation"})
    return on_validation(study) if experiment == "val_scored" else study


def on_validation(study: Study) -> Study:
    """The settings under which both protocols score validation data, for a choice to be made there."""
    pool = study.comparison.validation_images_per_class or study.episodic.images_per_class
    all_way = study.all_way.model_copy(update={"split": "validation"})
    episodic = study.episodic.model_copy(update={"split": "validation", "images_per_class": pool})
    return study.model_copy(update={"all_way": all_way, "episodic": episodic})


def aligned_backbones(study: Study, pair: Pair) -> list[str]:
    """A backbone meets itself and those before it, so one that is added last reruns no other's job."""
    swept = [backbone for dataset, backbone in pairs(study, "sweep") if dataset == pair.dataset]
    return swept[: swept.index(pair.backbone) + 1]


def table_datasets(study: Study) -> dict[str, list[str]]:
    table3, table4 = study.tables.table3, study.tables.table4
    if table4 is None:
        table4 = [name for name in study.episodic.datasets if name in _TABLE4 and name not in (table3 or ())]
    if table3 is None:
        table3 = [name for name in study.episodic.datasets if name not in table4]
    return {"table3": table3, "table4": table4}


def dataset_options(study: Study, dataset: str) -> DatasetOptions:
    return study.datasets.get(dataset, DatasetOptions())


def resolution(study: Study, dataset: str) -> int | None:
    """The side of the source images. It is None for the user's own, which come in any size."""
    options = dataset_options(study, dataset)
    return None if options.folder or options.images else options.resolution or next(iter(DATASETS[dataset].files))


def reduced_resolution(study: Study, dataset: str) -> int | None:
    """`resolution`, if the publisher has a larger one."""
    side = resolution(study, dataset)
    return side if side and side < max(DATASETS[dataset].files) else None


def backbone_spec(study: Study, name: str) -> BackboneSpec:
    options = study.backbones.get(name, BackboneOptions())
    base = options.base or name
    if base not in BACKBONES and "/" not in base:
        own = [name for name, options in study.backbones.items() if options.base]
        raise unknown("backbone", base, [*BACKBONES, *([] if options.base else own)])
    spec = find_backbone(base).with_weights(options.weights)
    overrides = options.model_dump(include={"revision", "depth", "width"}, exclude_none=True)
    return replace(spec, name=name, **overrides)


def may_use_gpu(study: Study) -> bool:
    return study.device not in ("cpu", "mps") and study.precision != "int8"


def results_folder(study: Study) -> Path:
    return Path(study.results or f"results/{study.name}").expanduser()
