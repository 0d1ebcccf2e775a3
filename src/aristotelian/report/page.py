"""`report.html`: a summary, the verdicts, tables, figures and provenance, in one file that needs no network."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd
import yaml
from markdown_it import MarkdownIt
from markupsafe import Markup

from aristotelian.pages import render_page
from aristotelian.plots import split_caption
from aristotelian.report import captions, causes, caveats, paper, summary
from aristotelian.report.catalog import AGAINST_PAPER, COMPARISON_RESULTS, omitted, result_named
from aristotelian.report.claims.evidence import FAILS, HOLDS, INCONCLUSIVE, NOT_TESTABLE
from aristotelian.report.inputs import ReportInputs
from aristotelian.report.published_cells import RULE
from aristotelian.report.tables.few_shot import describe_choice
from aristotelian.study.config import scope
from aristotelian.study.config.schema import Study

_VERDICTS = (HOLDS, FAILS, INCONCLUSIVE, NOT_TESTABLE)
_FEW_SHOT = ("table3", "table4")
# Text in a table that must stay on one line: `± 0.47`, `(+0.4; -0.4 to +1.1)` and `Stage 1`.
_UNBREAKABLE = re.compile(r"± |\([+-][^),]*\)|Stage \d")
_BEST = re.compile(r"(?<=<td style=\"text-align:left\">)\*\*([\d.]+)\*\*(?=[ <])")


def render(inputs: ReportInputs) -> dict[str, bytes]:
    study, files = inputs.study, inputs.results
    claims = pd.read_csv(files["claims.csv"], dtype=str, keep_default_na=False)
    claims = claims.sort_values("verdict", key=lambda verdicts: verdicts.map(_VERDICTS.index), kind="stable")
    provenance = json.loads(files["provenance.json"].read_bytes())
    shown = {path.stem: _shown(path) for path in files.values() if path.suffix in (".md", ".png")}
    few_shot = [shown.pop(name) | _few_shot(study, files[f"{name}.csv"]) for name in _FEW_SHOT if name in shown]
    differences = [shown.pop(name) for name in AGAINST_PAPER if name in shown]
    comparison = [shown.pop(name) for name in COMPARISON_RESULTS if name in shown]
    cells = _cells(files) if "against_paper.csv" in files else {}
    all_way = caveats.against_commonest_class(_read(files["all_way.csv"])) if "all_way.csv" in files else None
    warnings = [caveats.pretraining(study), "" if all_way is None else caveats.commonest_class(all_way)]
    warnings += captions.reconstructions(study, scope.datasets(study))
    if "episodic.csv" in files:
        warnings += captions.quick(study, _read(files["episodic.csv"]))
    if cells or "tiered_imagenet" in scope.datasets(study):
        warnings += captions.tiered_copy(study)

    page = render_page(
        "study.html",
        f"Aristotelian Manifolds: the {study.name} study",
        study=study,
        citation=paper.CITATION,
        cells=cells,
        rule=RULE,
        ran=summary.ran(study),
        not_run=summary.not_run(study),
        caveats=list(filter(None, warnings)),
        piece=list(provenance["pieces"])[-1],
        claims=claims.to_dict("records"),
        counts={verdict: int((claims["verdict"] == verdict).sum()) for verdict in _VERDICTS},
        few_shot=few_shot,
        differences=differences,
        all_way=[] if all_way is None else all_way.to_dict("records"),
        tables=[result for result in shown.values() if "table" in result],
        figures=[result for result in shown.values() if "png" in result],
        comparison=comparison,
        omitted=[_heading(name) for name in omitted(study)],
        provenance=yaml.safe_dump(provenance, sort_keys=False, allow_unicode=True, default_flow_style=None, width=110),
    )
    return {"html": page}


def _read(path: Path) -> pd.DataFrame:
    """Read a result's CSV. Names stay text, even one such as `2024` or `NA`."""
    types = dict.fromkeys(("dataset", "backbone", "layer"), "str")
    types |= dict.fromkeys(("stage", "n_components_used", "n_words_used"), "Int64")
    return pd.read_csv(path, dtype=types, keep_default_na=False, na_values="")


def _cells(files: Mapping[str, Path]) -> dict[str, Any]:
    """Summarise the comparison with the published cells."""
    cells = _read(files["against_paper.csv"])
    cells[causes.RANGE] = cells.reindex(columns=causes.RANGE)
    if {"sweep.csv", "layer_episodes.csv"} <= set(files):
        sweep, layers = _read(files["sweep.csv"]), _read(files["layer_episodes.csv"])
        sweep = sweep[sweep["seed"] == layers["seed"][0]] if "seed" in sweep else sweep
        cells = cells.fillna(causes.stage_1_ranges(cells, sweep, layers))
    selection = captions.SELECTIONS[cells["selection"][0]]
    return {"counts": summary.cell_counts(cells), "datasets": summary.cells_by_dataset(cells), "selection": selection}


def _shown(path: Path) -> dict[str, Any]:
    """Give a result's heading, with its `table` as HTML, or with its `png`, `width` and `caption`."""
    result: dict[str, Any] = {"name": path.stem, "heading": _heading(path.stem)}
    if path.suffix == ".png":
        return result | split_caption(path.read_bytes())._asdict()
    markdown = MarkdownIt("zero").enable("table")  # No other syntax, so that names stay text.
    html = _UNBREAKABLE.sub(lambda found: found[0].replace(" ", "&nbsp;"), markdown.render(path.read_text("utf-8")))
    html = _BEST.sub(r"<strong>\1</strong>", html) if path.stem == "main_table" else html
    html = html.replace("<table>", '<div class="scroll"><div class="wide"><table>')
    return result | {"table": Markup(html.replace("</table>", "</table></div></div>"))}


def _few_shot(study: Study, table: Path) -> dict[str, Any]:
    """Give the `conditions` of Table 3 or 4, and our rows in `blocks` that each fit a phone's screen."""
    ours = _read(table).query("source == 'this study'")
    conditions = [
        f"Episodes were drawn from {captions.pool(study.episodic.images_per_class)} a class.",
        captions.SELECTIONS[ours["selection"].iloc[0]],
        *captions.reconstructions(study, ours["dataset"].unique()),
        *captions.quick(study, ours),
        *captions.seeds(study, pd.DataFrame({"seed": study.seeds})),
    ]
    blocks = [
        {
            "title": f"{scope.title(dataset)}, {shots}-shot, {backbone}",
            "compared": rows["verdict"].notna().all(),
            "rows": [row | {"choice": describe_choice(rows.loc[[at]])} for at, row in rows.to_dict("index").items()],
        }
        for (dataset, backbone, shots), rows in ours.groupby(["dataset", "backbone", "shots"], sort=False)
    ]
    return {"conditions": " ".join(conditions), "blocks": blocks}


def _heading(name: str) -> str:
    """Give a result's title, after its number in the paper if it has one."""
    result = result_named(name)
    if not name.startswith(result.kind):
        return result.title
    return f"{result.kind.capitalize()} {name.removeprefix(result.kind)}. {result.title}"
