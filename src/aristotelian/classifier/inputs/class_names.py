"""Read what the user calls each class, from a mapping or from a table of labels and descriptions."""

import os
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any

from aristotelian.classifier.csv_files import from_text
from aristotelian.errors import AristotelianError, some
from aristotelian.images.labels.sheets import Sheet, read_sheets
from aristotelian.images.labels.spelling import bare_label

ClassNames = Mapping[Any, str] | str | os.PathLike[str]


def read_class_names(
    given: ClassNames, labels: Iterable[Any], earlier: Collection[str] = ()
) -> tuple[dict[str, str], list[str]]:
    """Give the descriptions of those `labels` that have one, and a note of the others, but for the `earlier`.

    A label's case and separators may differ.
    """
    own = sorted(set(map(str, labels)))
    source = str(given) if isinstance(given, str | os.PathLike) else "`class_names`"
    if not (isinstance(given, str | os.PathLike) or hasattr(given, "items")):
        raise AristotelianError(
            "`class_names` maps labels to descriptions, as {'mel': 'melanoma'} does, or is a table."
        )
    pairs = _pairs(Path(given), own) if isinstance(given, str | os.PathLike) else given.items()
    alike: dict[object, list[str]] = {}
    for label in own:
        alike.setdefault(bare_label(label), []).append(label)
    descriptions: dict[str, str] = {}
    for key, text in pairs:
        if not isinstance(text, str):
            raise AristotelianError(f"{source} gives {key!r} a {type(text).__name__}. Describe each class in words.")
        for label in [str(key)] if str(key) in own else alike.get(bare_label(str(key)), []):
            if text.strip() and descriptions.setdefault(label, text.strip()) != text.strip():
                raise AristotelianError(f"{source} describes the class {label!r} in two ways. Keep one.")
    if not descriptions:
        raise AristotelianError(f"{source} describes none of the classes, such as {own[0]!r}. Check its labels.")
    absent = [repr(label) for label in own if label not in descriptions and label not in earlier]
    return descriptions, [f"{source} has no description of {some(absent)}."] if absent else []


def _pairs(table: Path, labels: list[str]) -> list[tuple[str, str]]:
    """Give the two columns of the table's rows. The column that has the most labels comes first."""
    if not table.is_file():
        raise AristotelianError(f"The table of class names, {table}, is missing. Check its path.")
    known = set(map(bare_label, labels))

    def matches(rows: Iterable[list[str]], column: int) -> int:
        return len({bare_label(from_text(row[column])) for row in rows if column < len(row)} & known)

    def best(sheet: Sheet) -> int:
        return max(matches((cells for _, cells in sheet.top if len(cells) > 1), column) for column in (0, 1))

    sheets = [sheet for sheet in read_sheets(table) if any(len(cells) > 1 for _, cells in sheet.top)]
    if len(sheets) > 1 and sheets[0].name:
        raise AristotelianError(f"{table} has several sheets. Keep the one with the class names.")
    if not sheets:
        raise AristotelianError(f"{table} should have two columns: each label, and what its class is called.")
    rows = [(line, [*cells, ""]) for line, cells in max(sheets, key=best).rows()]
    if wide := [line for line, cells in rows if any(cells[2:])]:
        raise AristotelianError(
            f"{table} has more than two columns in line {wide[0]}. Keep only each label and its description, and put "
            "a description with a comma in quotation marks."
        )
    first = max((0, 1), key=lambda column: matches((cells for _, cells in rows), column))
    return [(from_text(cells[first]), cells[1 - first]) for _, cells in rows]
