"""Write the table and the page of `audit` and `suggest`."""

import os
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from aristotelian.classifier.csv_files import as_text, valid_text, write_csv
from aristotelian.classifier.inputs.pictures import NewImage, read_pixels
from aristotelian.classifier.model.examples import pixel_digest
from aristotelian.classifier.model.fitted import Model
from aristotelian.classifier.model.thumbnails import open_thumbnail, picture_url
from aristotelian.classifier.outputs import link_target, writable
from aristotelian.classifier.review.page import Card, review_page
from aristotelian.classifier.review.stamps import STAMP, Stamp, model_state
from aristotelian.errors import AristotelianError
from aristotelian.images.decoding.bit_depth import Scale, Unreadable
from aristotelian.locks import sole_writer
from aristotelian.storage import atomic

_MOST_SUSPECTS, _GUESSES = 300, 3


class Review(NamedTuple):
    """The `rows` to look at, the most urgent first, with the table's `columns` and the (N, classes) probabilities."""

    rows: np.ndarray
    columns: dict[str, np.ndarray]
    probabilities: np.ndarray


def review_files(table: Path, inputs: Collection[Path]) -> tuple[Path, Path]:
    """Check that both the table and its page can be written, and give their paths."""
    if table.suffix.lower() == ".html":
        raise AristotelianError(f"{table} would be the name of both the table and its page. Make it end in .csv.")
    checked = writable(table, inputs, "review table")
    return checked, writable(table.with_suffix(".html"), [checked, *inputs], "page")


def describe_files(table: Path) -> str:
    """Name the table and its page."""
    return f"{link_target(table)} and {link_target(table.with_suffix('.html'))}"


def write_audit(review: Review, model: Model, files: tuple[Path, Path], name: str) -> None:
    """Write the audit's table and page. `name` is the model's file, as the page's command should spell it."""
    columns, cards, stamp = review.columns, [], Stamp("audit", model_state(model.examples))
    for rank, row in enumerate(review.rows[:_MOST_SUSPECTS]):
        path, label, doubt = (columns[each][rank] for each in ("path", "label", "doubt"))
        note = "It could not be held out." if np.isnan(doubt) else f"Doubt: {doubt:.0%}"
        choices = _choices(model, review.probabilities[rank], np.searchsorted(model.classes, label))
        cards.append(Card(path, as_text(path), str(label), note, choices, picture_url(_example_pixels(model, row))))
    page = review_page(stamp, name, model.classes.tolist(), cards, len(review.rows))
    # The table lists every label, so `relabel` would put them all back if it took the table for a later state.
    _write(columns | {STAMP: [stamp] * len(review.rows)}, page, files)


def write_suggestions(
    review: Review, model: Model, images: Sequence[NewImage], files: tuple[Path, Path], name: str
) -> None:
    """Write the table and page of suggested images.

    `add` looks for images below its table's folder. The page cannot know that folder, and so gives whole paths.
    """
    paths, cards = [Path(path).absolute() for path in review.columns["path"]], []
    for rank, (row, path) in enumerate(zip(review.rows, paths, strict=True)):
        note = "It is unlike every class." if review.columns["unfamiliar"][rank] else ""
        choices, picture = _choices(model, review.probabilities[rank]), picture_url(images[row].read())
        cards.append(Card(valid_text(images[row].name), valid_text(str(path)), "", note, choices, picture))
    page = review_page(Stamp("suggest", model_state(model.examples)), name, model.classes.tolist(), cards, len(cards))
    folder = files[0].parent.absolute()
    _write(review.columns | {"path": [_path_cell(path, folder) for path in paths]}, page, files)


def _path_cell(path: Path, folder: Path) -> str:
    text = valid_text(str(path.relative_to(folder) if path.is_relative_to(folder) else path))
    # `add` would take an apostrophe for a part of the path, and would strip a space or expand a tilde.
    return f"./{text}" if as_text(text) != text or text[0] in " ~" else text


def _choices(model: Model, probabilities: np.ndarray, given: np.intp | None = None) -> list[tuple[str, str]]:
    """Give the label that the image has, if any, and then the likeliest others, each with its probability."""
    others = [each for each in np.argsort(-probabilities, kind="stable") if each != given][:_GUESSES]
    shown = model.head.confidences(probabilities)
    return [
        (str(model.classes[each]), "" if np.isnan(shown[each]) else f"{shown[each]:.0%}")
        for each in ([] if given is None else [given]) + others
    ]


def _example_pixels(model: Model, row: int) -> np.ndarray:
    """Read an example's own file if it is still there and unchanged, or else its coarser thumbnail."""
    examples = model.examples
    with suppress(Unreadable):
        if os.path.isfile(name := examples.names[row]):  # noqa: PTH113
            pixels = read_pixels(name, model.preparation, Scale(model.config.ranges))
            if pixel_digest(pixels) == int(examples.digests[row]):
                return pixels
    return np.asarray(open_thumbnail(examples.thumbnails[row]))


def _write(columns: dict[str, Any], page: bytes, files: tuple[Path, Path]) -> None:
    table, html = files
    with sole_writer(table), atomic(html) as scratch:
        scratch.write_bytes(page)
        write_csv(table, list(columns), zip(*columns.values(), strict=True))
