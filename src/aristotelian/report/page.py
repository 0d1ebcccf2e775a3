"""`report.html`: a summary, the verdicts, tables, figures and provenance, in one file that needs no network."""

import json
import re
from pathlib import Path

import pandas as pd
import yaml
from markdown_it import MarkdownIt
from markupsafe import Markup

from aristotelian.pages import render_page
from aristotelian.report import paper, summary
from aristotelian.report.captions import SELECTIONS
from aristotelian.report.catalog import AGAINST_PAPER, COMPARISON_RESULTS, Result, omitted, result_named
from aristotelian.report.claims.evidence import FAILS, HOLDS, INCONCLUSIVE, NOT_TESTABLE
from aristotelian.report.inputs import ReportInputs
from aristotelian.report.published_cells import RULE

_VERDICTS = (HOLDS, FAILS, INCONCLUSIVE, NOT_TESTABLE)
_SECTIONS = {
    "cells": "Cell by cell",
    "verdicts": "Verdicts",
    "tables": "Tables",
    "figures": "Figures",
    "comparison": "Beyond the paper",
    "provenance": "Provenance",
}
# Text in a table that must stay on one line: `± 0.47`, `(+0.4; -0.4 to +1.1)` and `Stage 1`.
_UNBREAKABLE = re.compile(r"± |\([+-][^)]*\)|Stage \d")


def render(inputs: ReportInputs) -> dict[str, bytes]:
    files = inputs.results
    claims = pd.read_csv(files["claims.csv"], dtype=str, keep_default_na=False)
    claims = claims.sort_values("verdict", key=lambda verdicts: verdicts.map(_VERDICTS.index), kind="stable")
    markdown = MarkdownIt("zero").enable("table")  # No other syntax, so that names stay text.

    def shown(path: Path) -> str | bytes:
        if path.suffix != ".md":
            return path.read_bytes()
        html = markdown.render(path.read_text(encoding="utf-8"))
        return Markup(_UNBREAKABLE.sub(lambda found: found[0].replace(" ", "&nbsp;"), html))

    paths = [path for path in files.values() if path.suffix in (".md", ".png")]

    def each(suffix: str) -> dict[str, str | bytes]:
        own = [path for path in paths if path.suffix == suffix and path.stem not in COMPARISON_RESULTS | AGAINST_PAPER]
        return {_heading(path.stem): shown(path) for path in own}

    def section(results: dict[str, Result]) -> list[tuple[str, str, str | bytes]]:
        return [(results[path.stem].title, path.suffix, shown(path)) for path in paths if path.stem in results]

    study, comparison = inputs.study, section(COMPARISON_RESULTS)
    cells: dict[str, object] = {}
    if "against_paper.csv" in files:
        compared = pd.read_csv(files["against_paper.csv"])
        cells = {"counts": summary.cell_counts(compared), "datasets": summary.cells_by_dataset(compared)}
        cells |= {"rule": RULE, "selection": SELECTIONS[compared["selection"][0]], "files": section(AGAINST_PAPER)}
    absent = {"cells": not cells, "comparison": not comparison}
    provenance = json.loads(files["provenance.json"].read_bytes())

    page = render_page(
        "study.html",
        f"Aristotelian Manifolds: the {study.name} study",
        study=study,
        cells=cells,
        not_run=summary.not_run(study),
        piece=list(provenance["pieces"])[-1],
        sections={place: title for place, title in _SECTIONS.items() if not absent.get(place)},
        citation=paper.CITATION,
        claims=claims.to_dict("records"),
        counts={verdict: int((claims["verdict"] == verdict).sum()) for verdict in _VERDICTS},
        tables=each(".md"),
        figures=each(".png"),
        comparison=comparison,
        omitted=[_heading(name) for name in omitted(study)],
        provenance=yaml.safe_dump(provenance, sort_keys=False, allow_unicode=True, default_flow_style=None, width=110),
    )
    return {"html": page}


def _heading(name: str) -> str:
    """Give a result's title, after its number in the paper if it has one."""
    result = result_named(name)
    if not name.startswith(result.kind):
        return result.title
    return f"{result.kind.capitalize()} {name.removeprefix(result.kind)}. {result.title}"
