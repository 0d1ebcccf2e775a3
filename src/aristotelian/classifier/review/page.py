"""The offline page on which a person sets labels, and downloads them for `relabel` or `add`."""

import shlex
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from aristotelian.classifier.csv_files import FORMULA, NUMBER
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


def review_page(
    command: Literal["relabel", "add"], model: str, classes: Sequence[Any], cards: Sequence[Card], total: int
) -> bytes:
    """Render the `cards`, which are the first of `total` images. `command` is the one that takes the download."""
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
        "review.html",
        title,
        introduction=introduction,
        command=shlex.join(["aristotelian", command, model, file]),
        removes=command == "relabel",
        cards=cards,
        classes=classes,
        settings={"file": file, "images": images, "formula": FORMULA.pattern, "number": NUMBER.pattern},
    )
