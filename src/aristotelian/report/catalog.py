"""Every result file, and the scores that it reads. Importing this loads neither pandas nor matplotlib."""

from collections.abc import Callable
from dataclasses import dataclass

from aristotelian.config import scope
from aristotelian.config.schema import Study
from aristotelian.config.scope import Pair

SUFFIXES = {"tidy": ("csv",), "table": ("csv", "md", "tex"), "figure": ("png", "pdf")}


@dataclass(frozen=True)
class Result:
    """`module` has a `render(material)` that returns each suffix's content.

    It is given the `role` scores of those pairs that `keep` accepts. With none, the study has no such result.
    """

    kind: str
    module: str
    role: str
    keep: Callable[[Study, Pair], bool] = lambda study, pair: True

    @property
    def suffixes(self) -> tuple[str, ...]:
        return SUFFIXES[self.kind]

    def pairs(self, study: Study) -> list[Pair]:
        return [pair for pair in scope.pairs(study, self.role) if self.keep(study, pair)]


def _in_table(table: str) -> Callable[[Study, Pair], bool]:
    return lambda study, pair: pair.dataset in scope.table_datasets(study)[table]


def _featured(study: Study, pair: Pair) -> bool:
    """The paper follows two backbones, those of its protocols. Where a study has fewer, the sweep's fill up."""
    own = {*study.episodic.backbones, *study.all_way.backbones}
    return pair.backbone in scope.backbones(study)[: max(2, len(own))]


RESULTS = {
    "sweep": Result("tidy", "aristotelian.report.tidy", "sweep"),
    "all_way": Result("tidy", "aristotelian.report.tidy", "all_way"),
    "episodic": Result("tidy", "aristotelian.report.tidy", "episodic"),
    "table3": Result("table", "aristotelian.report.few_shot_table", "episodic", _in_table("table3")),
    "table4": Result("table", "aristotelian.report.few_shot_table", "episodic", _in_table("table4")),
    "figure3": Result("figure", "aristotelian.report.layer_trends", "sweep", _featured),
    "figure4": Result("figure", "aristotelian.report.metric_bars", "all_way"),
}


def explain_absence(study: Study, name: str) -> str:
    role = RESULTS[name].role
    present = ", ".join(other for other, result in RESULTS.items() if result.pairs(study))
    return (
        f"The study {study.name} has no {role} scores for {name}. Add what it shows to the study's `{role}` "
        f"section, or ask for one of: {present}."
    )
