"""Turn a table's file into rows of text: a CSV, a list with spaces, JSON Lines, or a workbook's sheets."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import webencodings

from aristotelian.errors import AristotelianError, first_line
from aristotelian.images.files import SUFFIXES

_DELIMITERS = ",\t;|"
# Spreadsheets put a title, or `sep=;`, above the header.
_MOST_TITLE_ROWS = 20
# The starts of a zip archive (.xlsx, .ods) and of an .xls file.
_WORKBOOK_STARTS = (b"PK\3\4", b"\xd0\xcf\x11\xe0")
_PATH_AND_REST = re.compile(rf"(.+?\.(?:{SUFFIXES.replace(' ', '|')}))(?:\s+(.*))?", re.IGNORECASE)

# A line's number, from 1, and its cells.
Row = tuple[int, list[str]]


class Sheet(NamedTuple):
    """One way to read the file: a workbook's sheet, which has a `name`, or the text under one delimiter.

    `top` has the rows among which a header may be. `rows` gives them all, and refuses bad quoting.
    """

    top: list[Row]
    rows: Callable[[], Iterable[Row]]
    name: str | None = None


def read_sheets(table: Path) -> list[Sheet]:
    """Give each way to read the file: a workbook's visible sheets, or the text under each delimiter."""
    content = table.read_bytes()
    if content.startswith(_WORKBOOK_STARTS):
        return _workbook(table, content)
    try:
        text, _ = webencodings.decode(content, "utf-8", errors="strict")
    except UnicodeDecodeError as error:
        raise AristotelianError(
            f"{table} is not UTF-8 text. Save it as CSV UTF-8 or as a workbook, or name a folder of class folders."
        ) from error
    if table.suffix.lower() == ".jsonl":
        return [_sheet(_json_lines(table, text))]
    sheets = [
        Sheet(list(islice(rows(strict=False), _MOST_TITLE_ROWS)), rows)
        for rows in (partial(_delimited, table, text, delimiter) for delimiter in _DELIMITERS)
    ]
    if all(len(cells) == 1 for sheet in sheets for _, cells in sheet.top[:1]):
        sheets.append(_sheet(enumerate(map(_split_at_space, io.StringIO(text, newline=None)), 1)))
    return sheets


def _sheet(rows: Iterable[tuple[int, Iterable[object]]], name: str | None = None) -> Sheet:
    filled = [(line, cells) for line, values in rows if any(cells := list(map(_as_text, values)))]
    return Sheet(filled[:_MOST_TITLE_ROWS], lambda: filled, name)


def _as_text(value: object) -> str:
    """Turn a cell into text. A workbook stores the label 1 as the float 1.0."""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else str(value).strip()


def _delimited(table: Path, text: str, delimiter: str, strict: bool = True) -> Iterator[Row]:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for row in reader:
            if "".join(row).strip():
                yield line, [cell.strip() for cell in row]
            line = reader.line_num + 1
    except csv.Error as error:
        raise AristotelianError(
            f"{table} is not a valid CSV: {error}, in line {line}. Check its quotation marks."
        ) from error


def _split_at_space(line: str) -> list[str]:
    """Split after the image's suffix, so that path and label may both hold spaces, or else at the first space."""
    found = _PATH_AND_REST.fullmatch(line.strip())
    cells = list(found.groups("")) if found else line.split(maxsplit=1)
    # Several numbers are several columns, not one label.
    return [cells[0], *cells[1].split()] if cells[1:] and re.fullmatch(r"[-\d.\s]+", cells[1]) else cells


def _json_lines(table: Path, text: str) -> list[tuple[int, list[object]]]:
    """Give the keys as a header on line 0, and then each object's values."""
    records = {}
    for line, content in enumerate(text.split("\n"), 1):
        try:
            records[line] = {**json.loads(content.strip() or "{}")}
        except (ValueError, TypeError, RecursionError) as error:
            raise AristotelianError(f"Line {line} of {table} is not a JSON object. Correct it.") from error
    keys: list[object] = list(dict.fromkeys(key for record in records.values() for key in record))
    return [(0, keys), *((line, [record.get(key) for key in keys]) for line, record in records.items())]


def _workbook(table: Path, content: bytes) -> list[Sheet]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        return [
            _sheet(enumerate(book.get_sheet_by_name(each.name).to_python(skip_empty_area=False), 1), each.name)
            for each in book.sheets_metadata
            if each.typ == SheetTypeEnum.WorkSheet and each.visible == SheetVisibleEnum.Visible
        ]
    except CalamineError as error:
        raise AristotelianError(
            f"{table} cannot be read as a workbook ({first_line(error)}). If it is an archive of images, unpack it. "
            "Otherwise save it again as .xlsx or CSV, with no password."
        ) from error
