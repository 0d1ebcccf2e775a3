"""The files that a result reads beside the study's own scores. `basedir` is the workflow's folder."""

from pathlib import Path

from aristotelian.report import paper
from aristotelian.report.catalog import Result, result_named
from aristotelian.study.committed.entries import Entry
from aristotelian.study.committed.folder import FOLDER
from aristotelian.study.config.schema import Study
from aristotelian.study.config.scope import Pair

# Our own run of the paper's backbone.
REPRODUCTION, BACKBONE = "reproduction", "vit-large-augreg"


def published_tables(basedir: Path, result: Result) -> list[Path]:
    """List a result's own table of published figures, and then the cross-domain episodes if it shows them."""
    names = [result.published, "cross_domain"] if result.cross_domain else [result.published]
    return [basedir / f"data/published/{name}.csv" for name in names]


def committed_cells(basedir: Path, study: Study, name: str) -> list[Path]:
    """List our committed episodes that Table 3 or 4 shows beside another study's run of the paper's backbone."""
    if name not in ("table3", "table4") or study.name == REPRODUCTION:
        return []
    pairs = [pair for _, pair in result_named(name).pairs(study) if paper.has_cells(study, pair)]
    entries = dict.fromkeys(Entry("episodic", Pair(pair.dataset, BACKBONE)) for pair in pairs)
    return [path for entry in entries if (path := basedir / FOLDER / REPRODUCTION / entry.path).exists()]
