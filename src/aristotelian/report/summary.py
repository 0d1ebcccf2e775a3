"""The report's first screen: what reproduces, what differs, and what was not run."""

from typing import Any

import pandas as pd

from aristotelian.backbones.catalog import BACKBONES
from aristotelian.report import causes, paper
from aristotelian.report.aggregates import without_repeats
from aristotelian.report.captions import listed
from aristotelian.report.claims.evidence import INCONCLUSIVE, NOT_TESTABLE
from aristotelian.report.published_cells import DIFFERS, REPRODUCES
from aristotelian.study.config import scope
from aristotelian.study.config.schema import Study

_VERBS = {
    REPRODUCES: ("reproduces", "reproduce"),
    INCONCLUSIVE: ("is inconclusive", "are inconclusive"),
    DIFFERS: ("differs", "differ"),
    NOT_TESTABLE: ("was run under another protocol", "were run under another protocol"),
}


def cell_counts(cells: pd.DataFrame) -> str:
    """Summarise the verdicts of `against_paper.csv` in a few sentences. A dataset's second version has its own."""
    counted = without_repeats(cells)
    count = len(counted.drop_duplicates(["dataset", "metric", "stage", "shots"]))
    sentences = [f"Of the paper's {paper.CELLS} cells in Tables 3 and 4, {count} were run: {_verdicts(counted)}."]
    sides = {"above" if gap > 0 else "below" for gap in counted.loc[counted["verdict"] == DIFFERS, "difference"]}
    if len(sides) == 1:
        sentences.append(f"Where they differ, ours are {sides.pop()} the paper's.")
    for name in paper.repeats(cells["dataset"]):
        verdicts = _verdicts(cells[cells["dataset"] == name])
        sentences.append(
            f"{scope.title(paper.published_as(name))}'s were run again on {scope.title(name)}: {verdicts}."
        )
    return " ".join(sentences)


def _counted(cells: pd.DataFrame) -> dict[str, str]:
    """Phrase the count of each verdict that occurs, such as `2 differ`."""
    counts = cells["verdict"].value_counts()
    return {
        name: f"{counts[name]} {singular if counts[name] == 1 else plural}"
        for name, (singular, plural) in _VERBS.items()
        if name in counts
    }


def _verdicts(cells: pd.DataFrame) -> str:
    return listed(list(_counted(cells).values()))


def cells_by_dataset(cells: pd.DataFrame) -> list[dict[str, Any]]:
    """Summarise `against_paper.csv` by dataset: the count of each verdict, and why cells differ."""
    return [
        {"dataset": scope.title(dataset), "verdicts": _counted(rows), "why": causes.explain(cells, dataset)}
        for dataset, rows in cells.groupby("dataset", sort=False)
    ]


def ran(study: Study) -> str:
    """Name the study's datasets and backbones."""
    datasets = [scope.title(name) for name in scope.datasets(study)]
    return f"This study ran {listed(scope.backbones(study))} on {listed(datasets)}."


def not_run(study: Study) -> str:
    """Name the paper's datasets and backbones that the study lacks. The text is empty if there are none."""
    present = {*map(paper.counts_as, scope.backbones(study)), *map(paper.published_as, scope.datasets(study))}
    lacking = {
        "datasets": [scope.title(name) for name in (*paper.NATURAL, *paper.MEDICAL) if name not in present],
        "backbones": [name for name in dict.fromkeys(map(paper.counts_as, BACKBONES)) if name not in present],
    }
    return " ".join(f"{kind.capitalize()}: {listed(names)}." for kind, names in lacking.items() if names)
