"""Turn a table's file into rows of text: a CSV, a list with spaces, JSON, Parquet or a workbook's sheets."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import webencodings

from aristotelian.errors import AristotelianError
from aristotelian.images.files import SUFFIXES
from aristotelian.images.labels.formats.records import read_records
from aristotelian.images.labels.formats.workbooks import WORKBOOK_STARTS, read_workbook

_DELIMITERS = ",\t;|"
# Spreadsheets put a title, or `sep=;`, above the header.
_MOST_TITLE_ROWS = 20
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


def read_sheets(table: Path, path_column: str | None = None) -> list[Sheet]:
    """Give each way to read the file: a workbook's visible sheets, or the text under each delimiter.

    A Parquet file's column of images is given only if it is the `path_column`.
    """
    if table.suffix.lower() == ".parquet":
        from aristotelian.images.labels.formats.parquet import read_rows  # pyarrow is slow to import.

        return [_sheet(enumerate(read_rows(table, path_column)))]
    content = table.read_bytes()
    if content.startswith(WORKBOOK_STARTS):
        return [_sheet(enumerate(rows, 1), name) for name, rows in read_workbook(table, content).items()]
    try:
        text, _ = webencodings.decode(content, "utf-8", errors="strict")
    except UnicodeDecodeError as error:
        raise AristotelianError(
            f"{table} is not UTF-8 text. Save it as CSV UTF-8 or as a workbook, or name a folder of class folders."
        ) from error
    if table.suffix.lower() in (".json", ".jsonl", ".ndjson"):
        return [_sheet(read_records(table, text))]
    sheets = [
        Sheet(list(islice(rows(strict=False), _MOST_TITLE_ROWS)), rows)
        for rows in (partial(_delimited, table, text, delimiter) for delimiter in _DELIMITERS)
    ]
    if all(len(cells) == 1 for sheet in sheets for _, cells in sheet.top[:1]):
        sheets.append(_sheet(enumerate(map(_split_at_space, io.StringIO(text, newline=None)), 1)))
    return sheets


def _sheet(rows: Iterable[tuple[int, Iterable[object]]], name: str | None = None) -> Sheet:
    filled = [(line, cells) for line, values in rows if any(cells := list(map(as_cell, values)))]
    return Sheet(filled[:_MOST_TITLE_ROWS], lambda: filled, name)


def as_cell(value: object) -> str:
    """Turn a value into text. A workbook stores the label 1 as the float 1.0, and JSON may have it in a list."""
    if isinstance(value, list) and len(value) < 2:
        return as_cell(value[0]) if value else ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None or value != value else str(value).strip()  # NaN is an empty cell too.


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
