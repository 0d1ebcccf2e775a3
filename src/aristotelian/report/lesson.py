"""What `fit` and `add` found out, as a few lines and as one page that opens offline."""

import base64
import io

import jinja2
import numpy as np
from PIL import Image

from aristotelian.backbones.catalog import RANDOM
from aristotelian.classifier.choice import testable
from aristotelian.classifier.methods import Recipe
from aristotelian.classifier.model import Lesson, Model
from aristotelian.report.figures.canvas import COLOURS, MARKERS, finish, panels, short_layer

_SUSPECTS = 12

_TEMPLATE = """\
<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{{ title }}</title>
<style>
body { font: 16px/1.5 system-ui, sans-serif; color: #1a1a1a; max-width: 60rem; margin: 2rem auto; padding: 0 1rem }
h2 { margin-top: 2.5rem; border-bottom: 1px solid #ccc }
img { max-width: 100% } .wide { overflow-x: auto }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { text-align: right; padding: .3rem .7rem; border-bottom: 1px solid #ddd } th:first-child { text-align: left }
figure { display: inline-block; vertical-align: top; width: 13rem; margin: 0 1rem 1rem 0; font-size: 14px }
small { display: block; color: #555; overflow-wrap: anywhere }
</style>
<h1>{{ title }}</h1>
{% for line in summary %}<p>{{ line }}</p>{% endfor %}
{% if profile %}
<h2>Layer profile</h2>
<img alt="Accuracy by layer" width="760" src="data:image/png;base64,{{ profile }}">
<h2>Recall and confusion</h2>
<p>A row counts what a class's images were taken for, each while it was held out from both the choice and the fit.</p>
<div class="wide"><table>
<tr><th>Class<th>Images<th>Recall{% for row in rows %}<th><bdi>{{ row.label }}</bdi>{% endfor %}
{% for row in rows %}
<tr><th><bdi>{{ row.label }}</bdi><td>{{ row.images }}<td>{{ row.recall }}
{% for count in row.counts %}
<td style="background: rgb(86 180 233 / {{ (count / row.images) | round(2) }})">{{ count or "" }}
{% endfor %}
{% endfor %}
</table></div>
<h2>Most likely to be mislabelled</h2>
<p>{{ "While they were held out, these looked most like another class."
      if suspects else "None: every image that was held out got its own label." }}</p>
{% for each in suspects %}
<figure><img alt="" src="data:image/png;base64,{{ each.png }}"><figcaption>Labelled <b><bdi>{{ each.label }}</bdi></b>,
looks like <b><bdi>{{ each.guess }}</bdi></b><small>{{ each.name }}</small></figcaption></figure>
{% endfor %}
{% endif %}
</html>
"""


def summary(model: Model, lesson: Lesson) -> list[str]:
    recipe, trials = lesson.choice
    eye, estimate, count = model.eye, model.estimate, len(model.examples)
    lines = [f"{count:,} images in {len(model.classes)} classes, seen by {eye.name} at {eye.image_size} px."]
    lines += ["Its weights are RANDOM, so the labels mean nothing."] * (eye.weights == RANDOM)
    if copies := count - len(lesson.examples):
        lines.append(f"Near-copies of others are taught, but left out of all scoring: {copies:,}.")
    if not estimate:
        return [
            *lines,
            f"With one image a class nothing can be cross-validated, so the method is the default: {recipe}.",
            "There is no estimate of its accuracy.",
        ]
    default = next(iter(trials))
    why = (
        "That is the default, which nothing clearly beat."
        if recipe == default
        else f"It clearly beat the default, {default}."
    )
    lines.append(f"Method: {recipe}. {why}")
    lines.append(
        f"Expected accuracy: {estimate.accuracy:.0f}% (95% interval {estimate.low:.0f} to {estimate.high:.0f}), "
        "by nested cross-validation."
    )
    if lone := len(lesson.examples) - estimate.images:
        lines.append(f"That leaves out the classes with only one image: {lone} of {len(model.classes)}.")
    return lines


def page(model: Model, lesson: Lesson, title: str) -> bytes:
    content: dict[str, object] = {"profile": None}
    if model.estimate:
        labels = np.searchsorted(model.classes, lesson.examples.labels)
        rows = []
        for number, label in enumerate(model.classes):
            guesses = lesson.unseen[labels == number]
            recall = f"{np.mean(guesses == number):.0%}" if len(guesses) > 1 else "untested"
            counts = np.bincount(guesses[guesses >= 0], minlength=len(model.classes))
            rows.append({"label": label, "images": len(guesses), "recall": recall, "counts": counts.tolist()})
        content = {"profile": _profile(model, lesson), "rows": rows, "suspects": _suspects(model, lesson, labels)}
    template = jinja2.Template(_TEMPLATE, autoescape=True, trim_blocks=True, undefined=jinja2.StrictUndefined)
    return template.render(title=title, summary=summary(model, lesson), **content).encode(errors="replace")


def _profile(model: Model, lesson: Lesson) -> str:
    trials, columns = lesson.choice.trials, list(model.examples.features)
    figure, ((axes,),) = panels(1, 1)
    layers = list(dict.fromkeys(layer for layer, _ in columns))
    for number, pooling in enumerate(dict.fromkeys(pooling for _, pooling in columns)):
        accuracies = [100 * trials[Recipe("ridge", ((layer, pooling),))].correct.mean() for layer in layers]
        axes.plot(
            accuracies,
            color=COLOURS[number],
            marker=MARKERS[number],
            label={"cls": "CLS token"}.get(pooling, "Patch mean"),
        )
    axes.axhline(100 * next(iter(trials.values())).correct.mean(), color="0.3", linestyle="dashed", label="The default")
    ticks = range(len(layers))[:: -(1 + len(layers) // 20)]
    axes.set_xticks(ticks, [short_layer(layers[tick]) for tick in ticks])
    axes.set(xlabel="Layer", ylabel="Accuracy (%)")
    caption = "Ridge regression on each layer, cross-validated. The highest point is partly luck."
    return base64.b64encode(finish(figure, caption)["png"]).decode()


def _suspects(model: Model, lesson: Lesson, labels: np.ndarray) -> list[dict[str, object]]:
    scores, examples = lesson.choice.trials[lesson.choice.recipe].scores, lesson.examples
    doubt = (scores.max(1) - scores[np.arange(len(labels)), labels]) * testable(labels)
    suspects = []
    for row in np.argsort(-doubt, kind="stable")[: min(_SUSPECTS, np.count_nonzero(doubt))]:
        Image.fromarray(examples.thumbnails[row]).save(buffer := io.BytesIO(), "PNG")
        about = {
            "name": examples.names[row],
            "label": examples.labels[row],
            "guess": model.classes[scores[row].argmax()],
        }
        suspects.append(about | {"png": base64.b64encode(buffer.getvalue()).decode()})
    return suspects
