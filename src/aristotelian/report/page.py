"""`report.html`: the verdicts, tables, figures and provenance, in one file that needs no network."""

import base64
import json
from pathlib import Path

import jinja2
import pandas as pd
import yaml
from markdown_it import MarkdownIt
from markupsafe import Markup

from aristotelian.report import paper
from aristotelian.report.catalog import BEYOND, omitted, result_named
from aristotelian.report.claims.evidence import FAILS, HOLDS, INCONCLUSIVE, NOT_TESTABLE
from aristotelian.report.material import Material

_VERDICTS = (HOLDS, FAILS, INCONCLUSIVE, NOT_TESTABLE)

# Kept in this module, so that an edit to it changes the report's key.
_TEMPLATE = """\
<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Aristotelian Manifolds: the {{ study.name }} study</title>
<style>
body { font: 16px/1.5 system-ui, sans-serif; color: #1a1a1a; max-width: 75rem; margin: 2rem auto; padding: 0 1rem }
h2 { margin-top: 3rem; border-bottom: 1px solid #ccc }
nav a { margin-right: 1rem }
.wide, pre { overflow-x: auto }
table { border-collapse: collapse; font-size: 14px; font-variant-numeric: tabular-nums }
th, td { text-align: left; vertical-align: top; padding: .3rem .7rem; border-bottom: 1px solid #ddd }
small { display: block; color: #555 }
img { max-width: 100%; max-height: 60rem }
code { overflow-wrap: anywhere }
.verdict { font-weight: 600; white-space: nowrap; color: #555 }
.holds { color: #00598c } .fails { color: #a63f00 }
</style>
<h1>Aristotelian Manifolds: the {{ study.name }} study</h1>
<p>An independent run of the method of {{ citation }}. A number is ours unless it is marked as published.</p>
<nav>{% for part in ["Verdicts", "Tables", "Figures"] + (["Beyond the paper"] if beyond else []) + ["Provenance"] %}
<a href="#{{ part.split()[0] | lower }}">{{ part }}</a>{% endfor %}</nav>

<h2 id="verdicts">Verdicts</h2>
<p>Of {{ claims | length }} claims:
{% for verdict, count in counts.items() %}{{ verdict }}, {{ count }}{{ "." if loop.last else ";" }} {% endfor %}
Differences are in points, with 95% intervals. A claim is inconclusive where an interval leaves it open.</p>
<div class="wide"><table>
<tr><th>Verdict<th>Claim and rule<th>Our figure and its reach
{% for row in claims %}
<tr><td class="verdict {{ row.verdict }}">{{ row.verdict }}
<td>{{ row.claim }} ({{ row.section }})<small>{{ row.rule }}</small>
<td>{{ row.ours }}<small>{{ row.scope }}{% if row.selection %} Layer selection: {{ row.selection }}.{% endif %}</small>
{% endfor %}
</table></div>

<h2 id="tables">Tables</h2>
{% for heading, table in tables.items() %}
<h3>{{ heading }}</h3>
<div class="wide">{{ table }}</div>
{% endfor %}

<h2 id="figures">Figures</h2>
{% for heading, png in figures.items() %}
<h3>{{ heading }}</h3>
<img alt="{{ heading }}" src="data:image/png;base64,{{ png }}">
{% endfor %}
{% if omitted %}
<h3>Left out</h3>
<p>The study has no scores for these:</p>
<ul>{% for heading in omitted %}<li>{{ heading }}{% endfor %}</ul>
{% endif %}
{% if beyond %}

<h2 id="beyond">Beyond the paper</h2>
{% for heading, suffix, content in beyond %}
<h3>{{ heading }}</h3>
{% if suffix == ".md" %}
<div class="wide">{{ content }}</div>
{% else %}
<img alt="{{ heading }}" src="data:image/png;base64,{{ content }}">
{% endif %}
{% endfor %}
{% endif %}

<h2 id="provenance">Provenance</h2>
<pre>{{ provenance }}</pre>
</html>
"""


def render(material: Material) -> dict[str, bytes]:
    files = material.results
    claims = pd.read_csv(files["claims.csv"], dtype=str, keep_default_na=False)
    claims = claims.sort_values("verdict", key=lambda verdicts: verdicts.map(_VERDICTS.index), kind="stable")
    markdown = MarkdownIt("zero").enable("table")  # No other syntax, so that names stay text.

    def shown(path: Path) -> str:
        content = path.read_bytes()
        return Markup(markdown.render(content.decode())) if path.suffix == ".md" else base64.b64encode(content).decode()

    paths = [path for path in files.values() if path.suffix in (".md", ".png")]

    def each(suffix: str) -> dict[str, str]:
        return {_heading(path.stem): shown(path) for path in paths if path.suffix == suffix and path.stem not in BEYOND}

    page = jinja2.Template(_TEMPLATE, autoescape=True, trim_blocks=True, undefined=jinja2.StrictUndefined).render(
        study=material.study,
        citation=paper.CITATION,
        claims=claims.to_dict("records"),
        counts={verdict: int((claims["verdict"] == verdict).sum()) for verdict in _VERDICTS},
        tables=each(".md"),
        figures=each(".png"),
        beyond=[(BEYOND[path.stem].title, path.suffix, shown(path)) for path in paths if path.stem in BEYOND],
        omitted=[_heading(name) for name in omitted(material.study)],
        provenance=yaml.safe_dump(
            json.loads(files["provenance.json"].read_bytes()),
            sort_keys=False,
            allow_unicode=True,
            default_flow_style=None,
            width=110,
        ),
    )
    return {"html": page.encode()}


def _heading(name: str) -> str:
    result = result_named(name)
    number = f" {name.removeprefix(result.kind)}" if name.startswith(result.kind) else ""
    return f"{result.kind.capitalize()}{number}. {result.title}"
