"""Read and check what a user asks of `decide`: numbers, the names of classes, and a table of priors."""

import math
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from aristotelian.classifier.csv_files import from_text
from aristotelian.errors import AristotelianError, some, unknown
from aristotelian.images.labels.sheets import Row, read_sheets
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
    """Give each class's share from counts, fractions or percentages, in a mapping or in a table of two columns."""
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
    """Give the classes and shares in a workbook's one sheet of them, or under the delimiter that finds most."""
    known = {bare_label(str(label)) for label in classes.tolist()}

    def is_entry(row: Row) -> bool:
        cells = list(filter(None, row[1]))
        return len(cells) == 2 and bare_label(from_text(cells[0])) in known and not math.isnan(_number(cells[1]))

    sheets = [sheet for sheet in read_sheets(table) if any(map(is_entry, sheet.top))]
    sheets.sort(key=lambda sheet: -sum(map(is_entry, sheet.top)))
    if not sheets or (sheets[0].name and len(sheets) > 1):
        raise AristotelianError(
            f"{table} should be one table of two columns: each of the model's classes, such as "
            f"{str(classes[0])!r}, and its count or share. To estimate the shares, name a folder of images."
        )
    rows = [(line, list(filter(None, cells))) for line, cells in sheets[0].rows()]
    start = next(place for place, row in enumerate(rows) if is_entry(row))
    # Rows above the first entry are a title or a header, unless they too have a number.
    rows = [row for row in rows[:start] if len(row[1]) == 2 and not math.isnan(_number(row[1][1]))] + rows[start:]
    for line, cells in rows:
        if len(cells) != 2:
            raise AristotelianError(f"Line {line} of {table} should have a class and one number. Correct or remove it.")
    return [(from_text(label), share) for _, (label, share) in rows]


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
