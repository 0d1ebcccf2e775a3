"""Read and check what a user asks of `decide`: numbers, the names of classes, and a table of priors."""

import math
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from aristotelian.classifier.csv_files import from_text
from aristotelian.errors import AristotelianError, some, unknown
from aristotelian.images.labels.sheets import Sheet, read_sheets
from aristotelian.images.labels.spelling import bare_label

# Beside whole numbers, such a number may be one of thousands or of units.
_AMBIGUOUS = re.compile(r"[1-9]\d{0,2}[,.]\d{3}")


def read_fraction(given: object, what: str) -> float:
    """Take a number between 0 and 1, or a percentage with its sign."""
    value = _number(str(given))
    if not 0 < value < 1:
        raise AristotelianError(f"{what} is {given}. Give a number between 0 and 1, such as 0.9, or a percentage: 90%.")
    return value


def read_recall(recall: Mapping[Any, object], classes: np.ndarray) -> dict[str, float]:
    names = _class_names(recall, classes)
    return {
        name: read_fraction(each, f"The recall of {name!r}") for name, each in zip(names, recall.values(), strict=True)
    }


def read_priors(priors: Mapping[Any, object] | Path, classes: np.ndarray) -> dict[str, float]:
    """Give each class's share from counts, fractions or percentages, in a mapping or in a table."""
    source = str(priors) if isinstance(priors, Path) else "`priors`"
    pairs = _pairs(priors, classes) if isinstance(priors, Path) else list(priors.items())
    names = _class_names((label for label, _ in pairs), classes)
    if absent := [repr(label) for label in classes.tolist() if str(label) not in names]:
        raise AristotelianError(f"{source} has no share for {some(absent)}. Give one for every class of the model.")
    cells = [str(cell).strip() for _, cell in pairs]
    if (
        isinstance(priors, Path)
        and any(map(str.isdecimal, cells))
        and (odd := list(filter(_AMBIGUOUS.fullmatch, cells)))
    ):
        raise AristotelianError(
            f"{source} has {odd[0]}, which could be thousands or a decimal. Drop the separator, or add a % sign."
        )
    values = list(map(_number, cells))
    for name, cell, value in zip(names, cells, values, strict=True):
        if not 0 < value < math.inf:
            raise AristotelianError(f"{source} gives {name!r} the share {cell!r}. Give each class a number above 0.")
    if any("%" in cell for cell in cells) and not math.isclose(sum(values), 1, abs_tol=0.05):
        raise AristotelianError(f"The percentages in {source} add up to {sum(values):.0%}. Make them add up to 100%.")
    return {name: value / sum(values) for name, value in zip(names, values, strict=True)}


def _pairs(table: Path, classes: np.ndarray) -> list[tuple[Any, object]]:
    """Give the classes and shares, from the column that names most classes and the one other that has numbers."""
    known = {bare_label(str(label)) for label in classes.tolist()}

    def named(rows: list[list[str]], column: int) -> list[int]:
        return [place for place, row in enumerate(rows) if bare_label(from_text(row[column])) in known]

    sheets = list(filter(_is_split, read_sheets(table)))
    if len(sheets) > 1 and sheets[0].name:
        raise AristotelianError(f"{table} has several sheets. Keep the one with the priors.")
    grids = [_padded([cells for _, cells in sheet.rows()]) for sheet in sheets]
    ways = [(rows, column) for rows in grids for column in range(len(rows[0])) if named(rows, column)]
    fault = AristotelianError(
        f"{table} should have a column of the model's classes, such as {str(classes[0])!r}, and just one of numbers, "
        "with their counts or shares. To estimate the shares, name a folder of images."
    )
    if not ways:
        raise fault
    rows, first = max(ways, key=lambda way: len({way[0][place][way[1]] for place in named(*way)}))
    places, others = named(rows, first), set(range(len(rows[0]))) - {first}
    if len(numeric := [each for each in others if any(_is_number(rows[place][each]) for place in places)]) != 1:
        raise fault
    # Rows above the first class are a title or a header, unless they too have a number.
    kept = [row for place, row in enumerate(rows) if place >= places[0] or _is_number(row[numeric[0]])]
    return [(from_text(row[first]), row[numeric[0]]) for row in kept]


def _is_split(sheet: Sheet) -> bool:
    return any(len(cells) > 1 for _, cells in sheet.top)


def _padded(rows: list[list[str]]) -> list[list[str]]:
    width = max(map(len, rows))
    return [row + [""] * (width - len(row)) for row in rows]


def _is_number(text: str) -> bool:
    return not math.isnan(_number(text))


def _class_names(labels: Iterable[Any], classes: np.ndarray) -> list[str]:
    """Spell each label as the model does. Its case or separators may differ, if that leaves only one class."""
    own, names = list(map(str, classes.tolist())), list[str]()
    for label in map(str, labels):
        alike = [label] if label in own else [name for name in own if bare_label(name) == bare_label(label)]
        if len(alike) != 1:
            raise unknown("class", label, own)
        if alike[0] in names:
            raise AristotelianError(f"The class {alike[0]!r} is given twice. Keep one.")
        names += alike
    return names


def _number(text: str) -> float:
    """Read a number with a decimal point or comma and perhaps a percent sign, or give NaN."""
    plain = "".join(text.split()).replace(",", ".")
    try:
        return float(plain.removesuffix("%")) / (100 if plain.endswith("%") else 1)
    except ValueError:
        return math.nan
