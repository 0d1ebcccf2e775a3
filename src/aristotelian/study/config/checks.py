"""Check that a study's settings agree with each other, and with its datasets and backbones."""

from aristotelian.backbones.catalog import BACKBONES, HUB, RANDOM
from aristotelian.datasets.catalog import CROSS_DOMAIN, DATASETS
from aristotelian.errors import AristotelianError, unknown
from aristotelian.study.config import scope
from aristotelian.study.config.method_checks import check_methods
from aristotelian.study.config.method_entries import PAPER
from aristotelian.study.config.schema import DatasetOptions, Study

_MOST_DRAWN = 100_000_000
# The other keys of a dataset apply only to a user's own.
_BUILT_IN_KEYS = {"resolution", "way", "folder"}


def check_study(study: Study) -> None:
    _check_datasets(study)
    _check_backbone_options(study)
    for name in scope.all_backbones(study):
        spec = scope.backbone_spec(study, name)
        spec.check_image_size(study.image_size)
        if name in scope.backbones(study):
            spec.check_pooling(study.pooling)
        spec.check_precision(study.precision)
    _check_protocols(study)
    _check_episodes(study)
    _check_tied_layers(study)
    _check_comparison(study)
    _check_tables(study)


def _check_datasets(study: Study) -> None:
    for name in (*scope.datasets(study), *study.datasets):
        options = scope.dataset_options(study, name)
        if options.images:
            _check_own_dataset(study, name, options)
        elif name in DATASETS:
            _check_dataset_options(name, options)
        else:
            raise AristotelianError(f"{unknown('dataset', name, DATASETS)} For your own, set datasets.{name}.images.")
    if not scope.datasets(study):
        raise AristotelianError("The study has no dataset. Name one in all_way.datasets or episodic.datasets.")
    if study.sweep.datasets and not study.sweep.backbones:
        raise AristotelianError("sweep.datasets has no backbone to run on. Name one in sweep.backbones.")


def _check_own_dataset(study: Study, name: str, options: DatasetOptions) -> None:
    # A study from before the cross-domain datasets were built in may have given its own one of their names.
    if name in DATASETS and name not in CROSS_DOMAIN:
        raise AristotelianError(f"{name} is a built-in dataset, so it takes no `images`. Give yours a name of its own.")
    if spare := sorted(options.model_dump(include=_BUILT_IN_KEYS, exclude_defaults=True)):
        raise AristotelianError(f"datasets.{name}.{spare[0]} does not apply to a dataset of your own. Remove it.")
    if name in study.all_way.datasets and name in study.episodic.datasets:
        raise AristotelianError(f"The two protocols split {name} differently. Give it a second name for one of them.")


def _check_dataset_options(name: str, options: DatasetOptions) -> None:
    dataset = DATASETS[name]
    if spare := sorted(options.model_dump(exclude={*_BUILT_IN_KEYS, "class_names"}, exclude_defaults=True)):
        raise AristotelianError(f"datasets.{name}.{spare[0]} applies only to a dataset of your own. Remove it.")
    if not dataset.files:
        _check_folder_only(name, options)
        return
    if options.resolution not in (None, *dataset.files):
        raise AristotelianError(
            f"{name} has no file at {options.resolution} px. Set datasets.{name}.resolution to one of: "
            f"{', '.join(map(str, dataset.files))}."
        )
    if options.way != "download" and not dataset.own_ways:
        raise AristotelianError(f"{name} can only be downloaded. Remove datasets.{name}.way.")
    if options.folder and not dataset.own_ways:
        raise AristotelianError(f"{name} can only be downloaded. Remove datasets.{name}.folder.")
    if options.way not in (dataset.own_ways if options.folder else ["download"]):
        raise AristotelianError(
            f"To read {name} from your own images, set both datasets.{name}.folder and datasets.{name}.way "
            f"({' or '.join(dataset.own_ways)}). To download it, set neither."
        )


def _check_folder_only(name: str, options: DatasetOptions) -> None:
    if spare := sorted(options.model_dump(exclude={"folder", "class_names"}, exclude_defaults=True)):
        raise AristotelianError(f"datasets.{name}.{spare[0]} does not apply to {name}. Remove it.")
    if not options.folder:
        raise AristotelianError(
            f"{name} is not downloaded for you. Set datasets.{name}.folder to your copy of its images and table."
        )


def _check_backbone_options(study: Study) -> None:
    for name, options in study.backbones.items():
        spec = scope.backbone_spec(study, name)
        reshaped = options.depth or options.width
        if (name in BACKBONES or "/" in name) and (options.base or reshaped or options.weights == RANDOM):
            raise AristotelianError(
                f"backbones.{name} would give another network's results under the name {name}. Give it a "
                f"name of its own, with `base: {options.base or name}`."
            )
        if reshaped and (options.weights == HUB or not spec.patch):
            raise AristotelianError(
                f"backbones.{name} sets depth or width, which only a transformer with its own `weights` can. "
                "Remove them."
            )
        if options.revision and options.weights != HUB:
            raise AristotelianError(f"backbones.{name}.revision applies only to the Hub's weights. Remove it.")


def _check_protocols(study: Study) -> None:
    for experiment, protocol in scope.protocols(study).items():
        if protocol.datasets and not protocol.backbones:
            raise AristotelianError(
                f"{experiment}.datasets has no backbone to run on. Name one in {experiment}.backbones."
            )
        for name in protocol.datasets:
            if (proper := scope.protocol_of(study, name)) != experiment:
                if name in CROSS_DOMAIN:
                    raise AristotelianError(f"{name} is a benchmark of episodes. Move it to {proper}.datasets.")
                reason = "share no class" if proper == "episodic" else "share their classes"
                raise AristotelianError(
                    f"The splits of {name} {reason}, so it does not suit {experiment}. Move it to {proper}.datasets."
                )
        if protocol.layer is not None:
            for name in protocol.backbones:
                scope.backbone_spec(study, name).check_layer(protocol.layer)
        elif sizes := sorted(protocol.model_fields_set & {"n_components", "n_words"}):
            raise AristotelianError(
                f"{experiment}.{sizes[0]} applies only to a fixed layer; otherwise the sweep chooses it. "
                f"Set {experiment}.layer, or set sweep.{sizes[0]} in its place."
            )


def _check_episodes(study: Study, cap: str = "episodic.images_per_class") -> None:
    episodic = study.episodic
    needed = max(episodic.shots) + episodic.queries
    drawn = episodic.episodes * episodic.ways * (max(episodic.shots) * episodic.views + episodic.queries)
    if drawn > _MOST_DRAWN and episodic.datasets:
        raise AristotelianError(
            f"The episodes would hold {drawn:,} images and views, and the limit is {_MOST_DRAWN:,}. Lower "
            "episodic.episodes, ways, shots or queries."
        )
    # A user's own dataset is checked when its episodes are drawn.
    for name in (name for name in episodic.datasets if scope.is_built_in(study, name)):
        dataset = DATASETS[name]
        if (classes := getattr(dataset.classes, episodic.split)) < episodic.ways:
            raise AristotelianError(
                f"{name} has {classes} {episodic.split} classes, too few for {episodic.ways}-way episodes. "
                f"Set episodic.ways to {classes} or less."
            )
        available = min(dataset.smallest_class, episodic.images_per_class or dataset.smallest_class)
        if available < needed:
            cure = f", or raise {cap}" if needed <= dataset.smallest_class else ""
            raise AristotelianError(
                f"An episode needs {needed} images a class ({max(episodic.shots)} shots and {episodic.queries} "
                f"queries), and {name} gives {available}. Lower episodic.shots or episodic.queries{cure}."
            )


def _check_tied_layers(study: Study) -> None:
    # It may name more than episodic.datasets does, so that `--config` can narrow those without naming it too.
    for name in study.episodic.tied_layers:
        if name not in (*DATASETS, *study.datasets):
            raise unknown("dataset", name, [*DATASETS, *study.datasets])
        if scope.protocol_of(study, name) != "episodic":
            raise AristotelianError(f"episodic.tied_layers names {name}, which is not scored in episodes. Remove it.")


def _check_comparison(study: Study) -> None:
    if not study.comparison.methods:
        if study.comparison.baseline != PAPER:
            raise AristotelianError("comparison.baseline must be one of the methods. List it in comparison.methods.")
        return
    check_methods(study)
    chooses = study.comparison.validation or any(entry.choose for entry in study.comparison.methods)
    if not scope.pairs(study, "methods"):
        raise AristotelianError("A comparison needs a dataset in all_way.datasets or episodic.datasets. Name one.")
    for experiment, protocol in scope.protocols(study).items():
        if protocol.datasets and protocol.split != "test" and chooses:
            raise AristotelianError(
                f"A comparison scores test data if it chooses on validation data. Remove {experiment}.split, or set "
                "comparison.validation to false and leave out `choose`."
            )
        if protocol.datasets and protocol.layer and study.comparison.validation:
            raise AristotelianError(
                f"A comparison chooses its layers on validation data. Remove {experiment}.layer, or "
                "comparison.methods, or set comparison.validation to false."
            )
    if not chooses:
        return
    try:
        _check_episodes(scope.on_validation(study), "comparison.validation_images_per_class")
    except AristotelianError as error:
        raise AristotelianError(f"A comparison runs episodes on the validation classes too. {error}") from None


def _check_tables(study: Study) -> None:
    for table, names in scope.table_datasets(study).items():
        for name in names:
            if name not in (*DATASETS, *study.datasets):
                raise unknown("dataset", name, DATASETS)
            if name not in study.episodic.datasets:
                raise AristotelianError(
                    f"tables.{table} names {name}, which is not in episodic.datasets. Add it there, or remove it."
                )
