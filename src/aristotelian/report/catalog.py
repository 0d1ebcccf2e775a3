"""The catalogue of results, and the scores that each reads. Importing it loads neither pandas nor matplotlib."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from aristotelian.report import paper
from aristotelian.study.config import scope
from aristotelian.study.config.schema import Study
from aristotelian.study.config.scope import EXPERIMENTS, SAMPLED, Pair

SUFFIXES = {
    "csv": ("csv",),
    "table": ("csv", "md", "tex"),
    "figure": ("png", "pdf"),
    "metrics": ("json",),
    "provenance": ("json",),
    "page": ("html",),
}
FAMILIES = {"vgg": "VGG", "resnet": "ResNet", "vit": "ViT", "dinov2": "DINOv2"}
GROUPS = {"episodic": "few-shot", "all_way": "all-way"}

Keep = Callable[[Study, Pair], bool]


@dataclass(frozen=True)
class Result:
    """One table, figure or other result. Its key in `RESULTS` is the name of its files.

    `title` is its heading in the report.
    `kind` is a key of `SUFFIXES`, which gives the files that it has.
    `module`, within `aristotelian.report`, has a `render(inputs)` that returns each file's bytes by suffix.
    `experiments` are the scores that it reads, from `scope.EXPERIMENTS`, such as `sweep` or `episodic`.
    `keep` filters the pairs of dataset and backbone. A study in which no pair is left does not have this result.
    `reads_scores` is False for a result that needs no scores, such as a table of the config's settings.
    `published` names the file in `data/published` that it is given.
    `cross_domain` says that it is given the published episodes on the cross-domain datasets too.
    `every_seed` says that it reads the scores of all of the study's `seeds`, and not only those of the first.
    `unvalidated` replaces `experiments` in a study that has `comparison.validation: false`.
    """

    title: str
    kind: str
    module: str
    experiments: tuple[str, ...]
    keep: Keep = field(default=lambda study, pair: True)
    reads_scores: bool = True
    published: str = "few_shot"
    unvalidated: tuple[str, ...] = ()
    cross_domain: bool = False
    every_seed: bool = False

    def pairs(self, study: Study) -> list[tuple[str, Pair]]:
        unvalidated = study.comparison.methods and not study.comparison.validation
        experiments = self.unvalidated if unvalidated and self.unvalidated else self.experiments
        return [
            (experiment, pair)
            for experiment in experiments
            for pair in scope.pairs(study, experiment)
            if self.keep(study, pair)
        ]


def _in_table(table: str) -> Keep:
    return lambda study, pair: pair.dataset in scope.table_datasets(study)[table]


def _compares(study: Study, pair: Pair) -> bool:
    return bool(study.comparison.methods)


def _has_tied_cells(study: Study, pair: Pair) -> bool:
    return paper.has_cells(study, pair) and pair in scope.pairs(study, "tied_layers")


def _featured(study: Study, pair: Pair) -> bool:
    """Keep the backbones that Figures 2, 3, 5 and 6 show: as many as the protocols use, and at least two."""
    swept = {backbone for _, backbone in scope.pairs(study, "sweep")}
    own = swept & {*study.episodic.backbones, *study.all_way.backbones}
    return pair.backbone in [name for name in scope.backbones(study) if name in swept][: max(2, len(own))]


def _family_figure(group: str, family: str) -> Result:
    def keep(study: Study, pair: Pair) -> bool:
        return (
            scope.protocol_of(study, pair.dataset) == group
            and scope.backbone_spec(study, pair.backbone).family == family
        )

    title = f"{FAMILIES.get(family, family)} layers on the {GROUPS[group]} datasets"
    return Result(title, "figure", "figures.family_layers", ("sweep",), keep)


_FAMILY_FIGURES = [_family_figure(group, family) for group in GROUPS for family in FAMILIES]

_PAPER_EXPERIMENTS = ("val_selected", "test_selected", "val_scored")
_VALIDATED_EXPERIMENTS = (*_PAPER_EXPERIMENTS, "methods")
_UNVALIDATED_EXPERIMENTS = ("all_way", "episodic", "methods")
_WITH_TIES = ("episodic", "tied_layers")

AGAINST_PAPER = {
    "against_paper_plot": Result(
        "Each difference from the paper", "figure", "figures.differences", ("episodic",), paper.has_cells
    ),
    "against_paper": Result(
        "Each cell beside the paper's", "table", "tables.against_paper", _WITH_TIES, paper.has_cells
    ),
    "nearest_layers": Result(
        "The nearest tied layer, chosen afterwards", "table", "tables.nearest_layers", _WITH_TIES, _has_tied_cells
    ),
}

_over_seeds = partial(Result, every_seed=True)
_of_methods = partial(_over_seeds, experiments=_VALIDATED_EXPERIMENTS, unvalidated=_UNVALIDATED_EXPERIMENTS)

COMPARISON_RESULTS = {
    "main_table": _of_methods("Every method on every dataset", "table", "comparison.main_table"),
    "learning_curves": _of_methods("Accuracy by the number of examples", "figure", "comparison.learning_curves"),
    "gains": _of_methods("Gains over the baseline", "figure", "comparison.gains"),
    "comparison": _of_methods("Other methods", "table", "comparison.methods", published="medmnist", cross_domain=True),
    "selection_cost": _over_seeds(
        "The cost of choosing on test data", "table", "comparison.selection_cost", _PAPER_EXPERIMENTS
    ),
    "ablations": _over_seeds("Ablations", "table", "comparison.ablations", ("ablations",)),
    "layer_shapes": Result("How accuracy changes with depth", "table", "comparison.shapes", ("sweep",), _compares),
    "alignment": Result("The similarity of layers (CKA)", "csv", "comparison.alignment", ("alignment",)),
    "alignment_map": Result("The similarity of layers (CKA)", "figure", "comparison.alignment", ("alignment",)),
}

RESULTS = {
    "sweep": _over_seeds("The sweep's scores", "csv", "tidy", ("sweep",)),
    "all_way": _over_seeds("All-way scores", "csv", "tidy", ("all_way",)),
    "episodic": _over_seeds("Episodic scores", "csv", "tidy", ("episodic",)),
    "table1": Result("The sweep's protocol", "table", "tables.protocols", ("sweep",), reads_scores=False),
    "table2": Result("The evaluation protocols", "table", "tables.protocols", SAMPLED[1:], reads_scores=False),
    "table3": _over_seeds("Few-shot accuracy", "table", "tables.few_shot", ("episodic",), _in_table("table3")),
    "table4": _over_seeds(
        "Few-shot accuracy, continued", "table", "tables.few_shot", ("episodic",), _in_table("table4")
    ),
    "figure1": Result("Each backbone's best accuracy", "figure", "figures.backbone_bars", ("sweep",)),
    "figure2": Result("Each stage's best accuracy", "figure", "figures.stage_bars", ("sweep",), _featured),
    "figure3": Result("Accuracy by layer", "figure", "figures.layer_trends", ("sweep",), _featured),
    "figure4": _over_seeds("All-way accuracy by stage and metric", "figure", "figures.metric_bars", ("all_way",)),
    "figure5": Result("The best layers", "figure", "figures.best_layers", ("sweep",), _featured),
    "figure6": Result("Each dataset at its best layer", "figure", "figures.dataset_peaks", ("sweep",), _featured),
    "figure7": _over_seeds("All-way accuracy by dataset", "figure", "figures.dataset_bars", ("all_way",)),
    **{f"figure{number}": result for number, result in enumerate(_FAMILY_FIGURES, start=8)},
    **AGAINST_PAPER,
    "layer_episodes": Result("Episodic scores at every layer", "csv", "tidy", ("every_layer",)),
    "layer_episodes_plot": Result("Episodes at every layer", "figure", "figures.layer_episodes", ("every_layer",)),
    "tied_layers": Result("Episodic scores at the tied layers", "csv", "tied_cells", ("tied_layers",)),
    "claims": Result("Verdicts on the paper's claims", "csv", "claims.verdicts", SAMPLED),
    **COMPARISON_RESULTS,
    "metrics": _over_seeds("The accuracies for DVC", "metrics", "dvc_metrics", (*SAMPLED[1:], *_VALIDATED_EXPERIMENTS)),
    "provenance": _over_seeds("Provenance", "provenance", "provenance", EXPERIMENTS),
    # Last, because it is made from the files of all that come before it.
    "report": Result("The report", "page", "page", SAMPLED, reads_scores=False),
}


def family_figure(name: str) -> Result | None:
    """Describe the layer figure of a family that is not in the paper, named like `layers_convnext_all_way`."""
    found = re.fullmatch(f"layers_([a-z0-9]+)_({'|'.join(GROUPS)})", name)
    return _family_figure(found[2], found[1]) if found else None


def result_named(name: str) -> Result:
    return family_figure(name) or RESULTS[name]


def files_of(study: Study, name: str) -> list[Path]:
    return [scope.results_folder(study) / f"{name}.{suffix}" for suffix in SUFFIXES[result_named(name).kind]]


def results_for(study: Study) -> dict[str, Result]:
    """Give `RESULTS`, plus the layer figures of any backbone family that is not in the paper."""
    families = dict.fromkeys(scope.backbone_spec(study, name).family for name in scope.backbones(study))
    own = [f"layers_{family}_{group}" for family in families if family not in FAMILIES for group in GROUPS]
    *before, last = RESULTS
    return {name: result_named(name) for name in (*before, *own, last)}


def omitted(study: Study) -> list[str]:
    """List the paper's tables and figures that the study has no scores for."""
    return [
        name for name, result in RESULTS.items() if name.startswith(("table", "figure")) and not result.pairs(study)
    ]


def explain_absence(study: Study, name: str) -> str:
    wanted = result_named(name)
    if name in COMPARISON_RESULTS and not study.comparison.methods:
        return f"The study {study.name} has no comparison, which {name} belongs to. Set comparison.methods."
    if name in COMPARISON_RESULTS and not study.comparison.validation:
        return f"The study {study.name} leaves out the runs that {name} needs. Remove comparison.validation."
    if name in ("tied_layers", "nearest_layers") and not scope.pairs(study, "tied_layers"):
        return f"{name} needs one of episodic.datasets in episodic.tied_layers, and no fixed episodic.layer."
    if name in AGAINST_PAPER:
        return f"{name} needs five-way episodes of vit-large-augreg or vit-large on one of the paper's datasets."
    if wanted.experiments == ("every_layer",):
        return f"The study {study.name} has no episodes at every layer. Set episodic.every_layer to true."
    present = ", ".join(other for other, result in results_for(study).items() if result.pairs(study))
    return (
        f"The study {study.name} has no {' or '.join(wanted.experiments)} scores for {name} ({wanted.title}). Add its "
        f"datasets and backbones to the study, or ask for one of: {present}."
    )
