"""The offline page on which a person sets labels, and downloads them for `relabel` or `add`."""

import shlex
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from aristotelian.classifier.csv_files import FORMULA, NUMBER
from aristotelian.classifier.review.script import SCRIPT
from aristotelian.pages import render_page
from aristotelian.storage import content_digest


class Card(NamedTuple):
    """One image. `cell` is its path in the downloaded file, and each of `choices` is a label with its probability."""

    name: str
    cell: str
    label: str
    note: str
    choices: list[tuple[str, str]]
    picture: str


_TEMPLATE = (
    """\
{% block style %}
html { scroll-padding: 6rem 0 1rem }
header { position: sticky; top: 0; z-index: 1; display: flex; flex-wrap: wrap; gap: .3rem 1rem; align-items: center;
  background: white; padding: .6rem 0; border-bottom: 1px solid #ccc }
main { display: grid; grid-template-columns: repeat(auto-fill, minmax(13.5rem, 1fr)); gap: 1rem; margin-top: 1rem }
article { display: flex; flex-direction: column; gap: 3px; min-width: 0; padding: .5rem; font-size: 14px;
  border: 1px solid #ccc; border-radius: 4px }
article:focus-within { outline: 3px solid #0072b2 }
article img { width: 100%; aspect-ratio: 1 }
article.decided { background: #e3f3fc }
article.changed { background: #fde9d9 }
article.removed img { opacity: .3 }
output { font-weight: bold; overflow-wrap: anywhere }
button, input { font: inherit; padding: .15rem .4rem; border: 1px solid #999; border-radius: 3px; background: white;
  color: inherit; min-width: 0 }
button { cursor: pointer }
article button { display: flex; gap: .4rem; align-items: baseline; text-align: left }
article button bdi { flex: 1; overflow-wrap: anywhere }
button[aria-pressed=true], #download:enabled { background: #0072b2; color: white }
button:disabled { color: #767676; cursor: default }
kbd { font-size: 12px; padding: 0 .3em; border: 1px solid; border-radius: 3px }
#unsaved { background: #fff3cd; padding: 0 .5rem }
{% endblock %}
{% block content %}
<p>{{ introduction }} This browser keeps your choices. When you are done, download them and run:</p>
<pre><code>{{ command }}</code></pre>
<p>Click a label or press its number. The arrow keys move, <kbd>Enter</kbd> lets you type any label,
{% if removes %}<kbd>X</kbd> removes an example, {% endif %}<kbd>U</kbd> undoes an image's choice, and <kbd>D</kbd>
downloads.</p>
<noscript><p>This page needs JavaScript. Without it, edit the labels in the CSV file beside it.</p></noscript>
<header><button id="download">Download {{ settings.file }}</button><span id="count" role="status"></span>
<span id="unsaved" hidden>This browser does not keep your choices. Download them before you leave.</span></header>
<main>
{% for card in cards %}
<article tabindex="0"><img alt="" src="{{ card.picture }}">
<output></output>
{% for label, probability in card.choices %}
<button class="choice"><kbd>{{ loop.index }}</kbd><bdi>{{ label }}</bdi>{{ probability }}</button>
{% endfor %}
<input list="classes" placeholder="Another label" aria-label="Another label" autocomplete="off">
{% if removes %}<button class="remove"><kbd>X</kbd>Remove</button>{% endif %}
<small><bdi>{{ card.name }}</bdi></small><small>{{ card.note }}</small>
</article>
{% endfor %}
</main>
<datalist id="classes">{% for label in classes %}<option value="{{ label }}">{% endfor %}</datalist>
<script type="application/json" id="settings">{{ settings | tojson }}</script>
<script>{% raw %}"""
    + SCRIPT
    + """{% endraw %}</script>
{% endblock %}
"""
)


def review_page(
    command: Literal["relabel", "add"], model: str, classes: Sequence[Any], cards: Sequence[Card], total: int
) -> bytes:
    """The `cards` are the first of `total` images, and `command` is the one that takes the downloaded file."""
    if command == "relabel":
        title, file = f"Labels to check in {model}", "changes.csv"
        which = f"all {total:,} examples" if len(cards) == total else f"the first {len(cards):,} of {total:,} examples"
        introduction = f"Here are {which}, the likeliest wrong label first. An image's first button keeps its label."
    else:
        title, file, introduction = f"Images to label for {model}", "labels.csv", "The most useful image comes first."
    images = [
        {
            "cell": card.cell,
            "label": card.label,
            "choices": [label for label, _ in card.choices],
            # A choice follows its image, so it outlives a new page unless the image's label has changed.
            "key": f"aristotelian {content_digest({'card': [command, model, card.cell, card.label, card.picture]})}",
        }
        for card in cards
    ]
    return render_page(
        _TEMPLATE,
        title,
        introduction=introduction,
        command=shlex.join(["aristotelian", command, model, file]),
        removes=command == "relabel",
        cards=cards,
        classes=classes,
        settings={"file": file, "images": images, "formula": FORMULA.pattern, "number": NUMBER.pattern},
    )
