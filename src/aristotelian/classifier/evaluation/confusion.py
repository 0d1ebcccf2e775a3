"""A confusion matrix for a page, which stays legible with many classes."""

from collections.abc import Sequence
from typing import Any

import numpy as np

_ROOMY, _MOST_SHOWN, _PAIRS = 20, 200, 10

STYLE = """\
.matrix { overflow: auto; max-height: 95vh }
.matrix table { border-collapse: separate; border-spacing: 0 }
.matrix th, .matrix td { padding: 0 .2em; border: solid #e4e4e4; border-width: 0 1px 1px 0; vertical-align: middle }
.matrix td { min-width: 2.4em; height: 2.4em; text-align: center; background: rgb(213 94 0 / var(--share, 0)) }
.matrix td.right { background: rgb(86 180 233 / var(--share, 0)) }
.matrix.dense table { font-size: 11px; line-height: 1.1 }
.matrix.dense td { min-width: 1.1em; height: 1.1em; padding: 0 }
.matrix th { position: sticky; left: 0; background: white; font-weight: normal; text-align: right }
.matrix thead th { top: 0; left: auto; padding: .3em 0; vertical-align: bottom; text-align: center }
.matrix thead th:first-child { left: 0; z-index: 1 }
.matrix bdi { display: inline-block; max-inline-size: 14em; overflow: hidden; text-overflow: ellipsis;
  white-space: nowrap; vertical-align: middle }
.matrix thead bdi { writing-mode: vertical-rl; rotate: 180deg }
.matrix tbody tr:hover th { font-weight: bold }
"""

# It shows the variable `matrix`, which `confusion` gives.
MARKUP = """\
<p>Each row is a label, and each column a prediction. Right answers are blue, and mistakes orange.
{% if matrix.hidden %}The {{ matrix.hidden }} classes with the fewest mistakes are not shown.{% endif %}</p>
<div class="matrix{{ " dense" if matrix.dense }}"><table>
<thead><tr><th>{% for label in matrix.labels %}<th title="{{ label }}"><bdi>{{ label }}</bdi>{% endfor %}
<tbody>
{% for label, size, counts in matrix.rows %}
{% set row = loop.index0 %}
<tr><th title="{{ label }}"><bdi>{{ label }}</bdi>
{%- for count in counts %}<td{% if count %}{% if loop.index0 == row %} class="right"{% endif %}
 style="--share: {{ (0.15 + 0.7 * count / size) | round(2) }}"
 title="{{ count }} of {{ size }} labelled {{ label }}, predicted {{ matrix.labels[loop.index0] }}">{{ count }}
{%- else %}>{% endif %}{% endfor %}

{% endfor %}
</table></div>
{% if matrix.pairs %}
<h3>The commonest mistakes</h3>
<table><tr><th>Label<th>Prediction<th>Images
{% for label, guess, count in matrix.pairs %}
<tr><td><bdi>{{ label }}</bdi><td><bdi>{{ guess }}</bdi><td>{{ count }}
{% endfor %}
</table>
{% endif %}
"""


def confusion(truth: np.ndarray, predicted: np.ndarray, classes: Sequence[Any]) -> dict[str, Any]:
    """Count the pairs of a true and a predicted position in `classes`."""
    count = len(classes)
    counts = np.bincount(truth * count + predicted, minlength=count**2).reshape(count, count)
    mistakes = counts - np.diag(counts.diagonal())
    shown = np.sort(np.argsort(-mistakes.sum(0) - mistakes.sum(1), kind="stable")[:_MOST_SHOWN])
    pairs = zip(*np.divmod(np.argsort(-mistakes, axis=None, kind="stable")[:_PAIRS], count), strict=True)
    return {
        "labels": [classes[row] for row in shown],
        "rows": [(classes[row], int(counts[row].sum()), counts[row, shown].tolist()) for row in shown],
        "pairs": [(classes[row], classes[other], counts[row, other]) for row, other in pairs if mistakes[row, other]],
        "hidden": count - len(shown),
        "dense": count > _ROOMY,
    }
