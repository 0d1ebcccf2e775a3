"""The report of `fit` and `add`, as an HTML page."""

import numpy as np

from aristotelian.classifier.evaluation.confusion import MARKUP, STYLE, confusion
from aristotelian.classifier.fit_summary import summary
from aristotelian.classifier.model.fitted import Model
from aristotelian.classifier.model.held_out import HeldOut
from aristotelian.classifier.model.thumbnails import as_png
from aristotelian.method.linear.ridge import BalancedRidge
from aristotelian.method.selection.cross_validation import assign_folds, cross_validate, take
from aristotelian.method.spec import MethodSpec
from aristotelian.pages import render_page

_SUSPECTS = 48
# The layer profile is measured on a sample of about this many images, in no more than this many classes.
_PROFILE_IMAGES, _PROFILE_CLASSES = 200, 20
_POOLINGS = {"mean": "patch mean", "cls": "CLS token", "sd": "standard deviation"}

_TEMPLATE = (
    "{% block style %}"
    + STYLE
    + """\
#classes td, #classes th + th { text-align: right }
meter { width: 18rem }
figure { display: inline-block; vertical-align: top; width: 13rem; margin: 0 1rem 1rem 0; font-size: 14px }
{% endblock %}
{% block content %}
{% for line in summary %}<p>{{ line }}</p>{% endfor %}
{% if rows %}
<h2>Recall and confusion</h2>
<p>Each image was predicted by a fit that never saw it or its group.</p>
"""
    + MARKUP
    + """\
<h3>Recall</h3>
<table id="classes"><tr><th>Class<th>Images<th>Recall
{% for row in rows %}
<tr><th><bdi>{{ row.label }}</bdi><td>{{ row.images }}<td>{{ row.recall }}
{% endfor %}
</table>
<h2>Most likely to be mislabelled</h2>
<p>{{ "While they were held out, %d images looked most like another class. These are the first %d."
      % (missed, suspects | length) if suspects else "None: every image that was held out got its own label." }}
To rank every example and correct the labels, run <code>aristotelian audit</code>.</p>
{% for each in suspects %}
<figure><img alt="" src="{{ each.png | png }}"><figcaption>Labelled <b><bdi>{{ each.label }}</bdi></b>,
looks like <b><bdi>{{ each.guess }}</bdi></b><small>{{ each.name }}</small></figcaption></figure>
{% endfor %}
{% endif %}
{% if profile %}
<h2>Layer profile</h2>
<p>The cross-validated accuracy of ridge regression on each layer alone, for {{ profiled }} of the images.
The highest is partly luck.</p>
<table>
{% for name, accuracy in profile %}
<tr><th>{{ name }}<td><meter value="{{ accuracy }}"></meter><td>{{ "%.0f%%" % (100 * accuracy) }}
{% endfor %}
</table>
{% endif %}
{% endblock %}
"""
)


def page(model: Model, held_out: HeldOut, title: str) -> bytes:
    rows = _classes(model, held_out) if model.estimate else []
    content = _suspects(model, held_out) | _profile(model, held_out)
    tested = held_out.folds >= 0
    content["matrix"] = confusion(held_out.labels[tested], held_out.predicted[tested], model.classes.tolist())
    return render_page(_TEMPLATE, title, summary=summary(model, held_out), rows=rows, **content)


def _classes(model: Model, held_out: HeldOut) -> list[dict[str, object]]:
    rows = []
    for number, label in enumerate(model.classes):
        guesses = held_out.predicted[held_out.labels == number]
        counts = np.bincount(guesses[guesses >= 0], minlength=len(model.classes))
        recall = f"{counts[number] / counts.sum():.0%}" if counts.any() else "untested"
        rows.append({"label": label, "images": len(guesses), "recall": recall})
    return rows


def _profile(model: Model, held_out: HeldOut) -> dict[str, object]:
    classes = np.argsort(-np.bincount(held_out.labels), kind="stable")[:_PROFILE_CLASSES]
    rows = np.concatenate(
        [np.flatnonzero(held_out.labels == each)[: _PROFILE_IMAGES // len(classes)] for each in classes]
    )
    features, labels = take(model.examples.features, rows), np.unique(held_out.labels[rows], return_inverse=True)[1]
    folds, profile = assign_folds(labels, held_out.groups[rows]), []
    for layer, pooling in features if len(features) > 1 and (folds >= 0).any() else ():
        result = cross_validate(MethodSpec("", [(layer, pooling)], BalancedRidge()), features, labels, folds)
        profile.append((f"{layer}, {_POOLINGS[pooling]}", result.correct.mean()))
    return {"profile": profile, "profiled": len(rows)}


def _suspects(model: Model, held_out: HeldOut) -> dict[str, object]:
    scores, examples = held_out.scores, model.examples
    doubt = scores.max(1) - scores[np.arange(len(scores)), held_out.labels]
    suspects = [
        {
            "name": examples.names[row],
            "label": examples.labels[row],
            "guess": model.classes[scores[row].argmax()],
            "png": as_png(examples.thumbnails[row]),
        }
        for row in np.argsort(-doubt, kind="stable")[: min(_SUSPECTS, np.count_nonzero(doubt))]
    ]
    return {"suspects": suspects, "missed": np.count_nonzero(doubt)}
