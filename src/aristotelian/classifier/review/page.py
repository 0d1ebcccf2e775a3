"""The offline page on which a person sets labels, and downloads them for `relabel` or `add`."""

import shlex
from collections.abc import Sequence
from typing import Any, NamedTuple

from aristotelian.classifier.csv_files import FORMULA, NUMBER
from aristotelian.classifier.review.stamps import DOWNLOADS, PICKED_BY, STAMP, Stamp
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


def review_page(stamp: Stamp, model: str, classes: Sequence[Any], cards: Sequence[Card], total: int) -> bytes:
    """Render the `cards`, which are the first of `total` images, for the command and model's state in `stamp`."""
    auditing, file = stamp.command == "audit", DOWNLOADS[stamp.command]
    if auditing:
        title = f"Labels to check in {model}"
        which = f"all {total:,} examples" if len(cards) == total else f"the first {len(cards):,} of {total:,} examples"
        introduction = f"Here are {which}, the likeliest wrong label first. An image's first button keeps its label."
    else:
        title, introduction = f"Images to label for {model}", "The most useful image comes first."
    # The browser keeps a choice under its image and the stamp, so a new page shows it only if the model is unchanged.
    key = f"aristotelian {stamp}"
    images = [
        {
            "cell": card.cell,
            "label": card.label,
            "choices": [label for label, _ in card.choices],
            "key": f"{key} {content_digest({'card': [card.cell, card.picture]})[:16]}",
        }
        for card in cards
    ]
    marks = {} if auditing else {PICKED_BY: stamp.command}
    settings = {
        "file": file,
        "header": ["path", "label", *marks, STAMP],
        "marks": [*marks.values()],
        "stamp": str(stamp),
    }
    settings |= {"key": key, "formula": FORMULA.pattern, "number": NUMBER.pattern}
    return render_page(
        "review.html",
        title,
        introduction=introduction,
        command=shlex.join(["aristotelian", "relabel" if auditing else "add", model, file]),
        removes=auditing,
        cards=cards,
        settings=settings | {"images": images, "classes": list(map(str, classes))},
    )
