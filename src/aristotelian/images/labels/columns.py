"""Find a table's header, and which of its columns hold the paths, labels, splits and groups."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from aristotelian.errors import AristotelianError, some
from aristotelian.images.labels.advice import class_folders_beside
from aristotelian.images.labels.finder import Finder
from aristotelian.images.labels.options import ReadOptions
from aristotelian.images.labels.sheets import Row, Sheet, read_sheets
from aristotelian.images.labels.spelling import bare_label

# In order of preference, without case, spaces or punctuation.
_HEADINGS = {
    "path": ("path", "filepath", "imagepath", "file", "filename", "image", "imagefile", "imagename", "imgpath"),
    "label": ("label", "class", "classname", "category", "labels"),
    "split": ("split", "set", "subset"),
}
_MARKS: dict[object, bool] = {1: True, "true": True, 0: False, "false": False, "": False}


class Layout(NamedTuple):
    """A table's header and rows, and the position of each role's column.

    A one-hot table has no label column, but one for each of `classes`. With a `label_pattern`, a table needs neither.
    """

    header: list[str]
    columns: dict[str, int]
    rows: list[Row]
    classes: tuple[int, ...] = ()

    @property
    def other_label_columns(self) -> list[str]:
        """List the other headings that could have been the label column."""
        used = {*self.columns.values(), *self.classes}
        others = [cell for position, cell in enumerate(self.header) if cell and position not in used]
        return others if self.classes else [cell for cell in others if _bare_heading(cell) in _HEADINGS["label"]]


def find_layout(table: Path, finder: Finder, options: ReadOptions) -> Layout:
    """Look for a header with paths and labels, then for a one-hot table, then for two columns with no header."""
    sheets = read_sheets(table, options.path_column)
    ways: list[Callable[[Sheet], Layout | None]] = [
        lambda sheet: _with_label_column(table, sheet, options),
        lambda sheet: None if options.label_column else _one_hot(table, sheet, options),
        lambda sheet: None if options.columns else _without_header(sheet, finder, options),
    ]
    for way in ways:
        found = ((sheet.name, layout) for sheet in sheets if (layout := way(sheet)))
        if first := next(found, None):
            if first[0] and (others := [repr(name) for name, _ in found]):
                raise AristotelianError(
                    f"{table} has labels on several sheets: {first[0]!r}, {some(others)}. Hide all but one, or save "
                    "that one as a CSV."
                )
            return first[1]
    raise _no_columns(table, sheets, options)


@lru_cache(maxsize=64)
def is_one(cell: str) -> bool | None:
    """Read a cell of a one-hot table. It gives None for one that is neither 0 nor 1."""
    return _MARKS.get(bare_label(cell))


def has_column(table: Path, heading: str) -> bool:
    return any(_positions(cells, heading, exact=True) for sheet in read_sheets(table) for _, cells in sheet.top)


def _with_label_column(table: Path, sheet: Sheet, options: ReadOptions) -> Layout | None:
    for row, columns in _headers(table, sheet, options):
        if "label" in columns or options.label_pattern:
            return Layout(row[1], columns, _below(sheet, row))
    return None


def _one_hot(table: Path, sheet: Sheet, options: ReadOptions) -> Layout | None:
    """Read the sheet as a one-hot table, whose classes are the columns that hold only zeros and ones.

    Beside other columns these could be mere attributes, so they then count only if every row has exactly one 1.
    """
    for row, columns in _headers(table, sheet, options):
        spare = [position for position, cell in enumerate(row[1]) if cell and position not in columns.values()]
        rows = _below(sheet, row) if len(spare) > 1 else []
        marks = {position: [is_one("".join(cells[position : position + 1])) for _, cells in rows] for position in spare}
        classes = tuple(position for position in spare if None not in marks[position])
        ones = {sum(bool(marks[position][number]) for position in classes) for number in range(len(rows))}
        if len(classes) > 1 and (any(ones) if len(classes) == len(spare) else ones == {1}):
            return Layout(row[1], columns, rows, classes)
        if marks and all(True in each and each.count(None) < len(each) / 2 for each in marks.values()):
            for position in sorted(set(spare) - set(classes)):
                line, cells = rows[marks[position].index(None)]
                raise AristotelianError(
                    f"{table} seems to have a column for each class, but line {line} has {cells[position]!r} under "
                    f"{row[1][position]!r}. Make it 0 or 1, or name one column with {options.spelled('label_column')}."
                )
    return None


def _without_header(sheet: Sheet, finder: Finder, options: ReadOptions) -> Layout | None:
    """Read the sheet as paths and labels, in either order. Tiny ImageNet's lists follow them with a box."""
    top = [(line, cells) for line, cells in sheet.top if not cells[0].startswith("sep=")]
    if not top:
        return None
    first, cells = top[0]
    cells = cells if any(cells[2:]) else cells[:2]
    boxed = len(cells) == 6 and not cells[1].isdigit() and all(map(str.isdigit, cells[2:]))
    if len(cells) == 2 or boxed or (options.label_pattern and len(cells) == 1):
        # In `0,img/7.jpg` the label could also be the id of an image, so a cell that is no number is tried first.
        for position in sorted(range(len(cells[:2])), key=lambda position: cells[position].isdigit()):
            if finder.candidates(cells[position]):
                columns = {"path": position} | ({"label": 1 - position} if cells[1:] else {})
                return Layout([""] * len(cells), columns, [row for row in sheet.rows() if row[0] >= first])
    return None


def _headers(table: Path, sheet: Sheet, options: ReadOptions) -> Iterator[tuple[Row, dict[str, int]]]:
    """Yield each top row that has a path column and all the columns that the user named, with their positions."""
    named = options.columns | ({"group": options.group_column} if options.group_column else {})
    # The columns that the user named are placed first, and no other role may then take them.
    wanted: dict[str, tuple[str, ...]] = {role: (heading,) for role, heading in named.items()}
    wanted |= {role: headings for role, headings in _HEADINGS.items() if role not in named}
    for row in sheet.top:
        columns: dict[str, int] = {}
        for role, headings in wanted.items():
            for heading in headings:
                found = _positions(row[1], heading, exact=role in named)
                if len(found) > 1:
                    raise AristotelianError(f"{table} has two columns named {heading}. Remove or rename one of them.")
                if found and (role in named or found[0] not in columns.values()):
                    columns[role] = found[0]
                    break
        if {"path", *options.columns} <= set(columns):
            yield row, columns


def _positions(cells: list[str], heading: str, exact: bool) -> list[int]:
    """Find a heading, ignoring case and punctuation. With `exact`, a cell that is spelled just so comes first."""
    same = [position for position, cell in enumerate(cells) if exact and cell == heading]
    return same or [
        position for position, cell in enumerate(cells) if _bare_heading(cell) == (_bare_heading(heading) or heading)
    ]


def _below(sheet: Sheet, header: Row) -> list[Row]:
    """Give the rows below the header, without its repeats in tables that were pasted together."""
    return [(line, cells) for line, cells in sheet.rows() if line > header[0] and cells != header[1]]


def _bare_heading(cell: str) -> str:
    return re.sub(r"[\W_]", "", cell.lower())


def _no_columns(table: Path, sheets: list[Sheet], options: ReadOptions) -> AristotelianError:
    rows = [[cell for cell in cells if cell] for sheet in sheets for _, cells in sheet.top]
    if not rows:
        return AristotelianError(f"{table} is empty. Add a line for each image, with its path and label.")
    header = max(rows, key=len)
    columns, words = some(list(map(repr, header)), 30), list(map(_bare_heading, header))
    if absent := [
        options.spelled(f"{role}_column", heading)
        for role, heading in options.columns.items()
        if _bare_heading(heading) not in words
    ]:
        return AristotelianError(f"{table} has no column for {some(absent)}. Its columns are {columns}.")
    if options.path_column or not set(words).isdisjoint(_HEADINGS["path"]):
        flag = options.spelled("label_column")
        return AristotelianError(f"{table} has no column `label`. Its columns are {columns}. Name one with {flag}.")
    if len(rows[0]) < 3 and re.match(r"[0-9]+\b|.*/", rows[0][0]):
        return AristotelianError(
            f"{table} has no header, and its first line, {' '.join(rows[0])!r}, is not an image's path and its label."
            + (class_folders_beside(table) or " Name a table of paths and labels, or a folder of class folders.")
        )
    return AristotelianError(
        f"{table} has no header with the columns `path` and `label`. Its columns are {columns}. Name the two with "
        f"{options.spelled('path_column')} and {options.spelled('label_column')}, or add a header as its first line."
        + class_folders_beside(table)
    )
