"""The folder that `evaluate` writes: `metrics.json`, `predictions.csv` and `report.html`."""

import json
from collections.abc import Collection
from pathlib import Path

import numpy as np

from aristotelian.classifier.csv_files import write_csv
from aristotelian.classifier.evaluation.confusion import MARKUP, STYLE, confusion
from aristotelian.classifier.evaluation.scoring import Evaluation
from aristotelian.classifier.model.thumbnails import picture_url
from aristotelian.classifier.outputs import writable
from aristotelian.locks import sole_writer
from aristotelian.pages import render_page
from aristotelian.storage import atomic

_WORST = 48

_TEMPLATE = (
    "{% block style %}"
    + STYLE
    + """\
.warning { background: #fff3cd; padding: .5rem 1rem; overflow-wrap: anywhere }
.summary { margin: .3rem 0 }
#classes td, #classes th + th { text-align: right }
figure { display: inline-block; vertical-align: top; width: 11rem; margin: 0 1rem 1rem 0; font-size: 14px }
figure img { width: 100% }
figcaption { overflow-wrap: anywhere }
{% endblock %}
{% block content %}
{% for line in notes %}<p class="warning">{{ line }}</p>{% endfor %}
{% for line in summary %}<p class="summary">{{ line }}</p>{% endfor %}
<h2>Confusion matrix</h2>
"""
    + MARKUP
    + """\
<h2>The worst mistakes</h2>
{% if worst %}
<p>{% if missed > worst | length %}These are {{ worst | length }} of the {{ missed }} mistakes. {% endif %}
The most confident come first. Some may be wrong labels.</p>
{% else %}
<p>Every image got its own label.</p>
{% endif %}
{% for each in worst %}
<figure><img alt="" src="{{ each.picture }}"><figcaption>Labelled <b><bdi>{{ each.label }}</bdi></b>, predicted
<b><bdi>{{ each.guess }}</bdi></b> ({{ each.confidence }})<small>{{ each.name }}</small></figcaption></figure>
{% endfor %}
<h2>Precision and recall</h2>
<table id="classes"><tr><th>Class<th>Images<th>Precision<th>Recall
{% for label, own in classes.items() %}
<tr><th><bdi>{{ label }}</bdi><td>{{ own.images }}
{% for score in (own.precision, own.recall) %}<td>{{ "none" if score is none else "%.0f%%" % score }}{% endfor %}
{% endfor %}
</table>
{% endblock %}
"""
)


def evaluation_files(folder: Path, inputs: Collection[Path]) -> list[Path]:
    """Check that the three files can be written, and give their paths."""
    return [writable(folder / name, inputs) for name in ("metrics.json", "predictions.csv", "report.html")]


def write_evaluation(result: Evaluation, files: list[Path], title: str) -> None:
    scores, table, report = files
    winners = result.probabilities.argmax(1)
    columns = {
        "path": [each.name for each in result.images],
        "label": [result.classes[each] for each in result.truth],
        "predicted": [result.classes[each] for each in winners],
        "confidence": result.probabilities.max(1),
        "correct": winners == result.truth,
        "unfamiliar": result.unfamiliar,
        "seen": result.seen,
    }
    # No file is replaced until all three are complete.
    with sole_writer(scores), atomic(scores) as new_scores, atomic(report) as new_report:
        new_scores.write_text(json.dumps(result.metrics, indent=1) + "\n")
        new_report.write_bytes(_page(result, title))
        write_csv(table, list(columns), zip(*columns.values(), strict=True))


def _page(result: Evaluation, title: str) -> bytes:
    winners, confidences = result.probabilities.argmax(1), result.probabilities.max(1)
    missed = np.flatnonzero(winners != result.truth)
    worst = [
        {
            "name": result.images[row].name,
            "label": result.images[row].label,
            "guess": result.classes[winners[row]],
            "confidence": f"{confidences[row]:.0%}",
            "picture": picture_url(result.images[row].read()),
        }
        for row in missed[np.argsort(-confidences[missed], kind="stable")[:_WORST]]
    ]
    return render_page(
        _TEMPLATE,
        title,
        notes=result.notes,
        summary=result.summary(),
        matrix=confusion(result.truth, winners, result.classes),
        worst=worst,
        missed=len(missed),
        classes=result.metrics["classes"],
    )
