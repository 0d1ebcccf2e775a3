"""Write CSV files whose cells stay text in a spreadsheet, and read such cells back."""

import csv
import re
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from aristotelian.classifier.outputs import set_aside
from aristotelian.storage import atomic, file_digest

# The review page's script uses these two patterns as well.
FORMULA = re.compile(r"\s*(=|[-+@].)", re.DOTALL)
NUMBER = re.compile(r"\s*[-+](\d+\.?\d*|\.\d+)([eE][-+]?\d+)?\s*")


def as_text(cell: str) -> str:
    """Put an apostrophe before a cell that a spreadsheet would run as a formula. Numbers such as -1 are left alone."""
    return f"'{cell}" if FORMULA.match(cell) and not NUMBER.fullmatch(cell) else cell


def from_text(cell: str) -> str:
    """Undo `as_text`."""
    return cell[1:] if cell and as_text(cell[1:]) == cell else cell


def valid_text(name: str) -> str:
    """Spell out the bytes of a file's name that are not UTF-8."""
    return name.encode(errors="backslashreplace").decode()


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    """Write the rows as they come. A float gets three decimals, and NaN an empty cell.

    A table at `path` that the user has edited is kept under another name. The caller holds `sole_writer`.
    """
    with atomic(path) as scratch:
        with scratch.open("w", encoding="utf-8", errors="surrogateescape", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(header)
            writer.writerows(map(_cell, row) for row in rows)
        _keep_edits(path, file_digest(scratch).encode())


def _keep_edits(path: Path, new: bytes) -> None:
    """Set the table aside unless it is as we wrote it, and record the `new` one's digest in a hidden file beside it."""
    record = path.with_name(f".{path.name}.sum")
    written = record.read_bytes() if record.is_file() else None
    if path.is_file() and path.stat().st_size and file_digest(path).encode() not in (written, new):
        edited = "has been edited" if written else "may have been edited"
        print(f"{path} {edited}, so it is kept as {set_aside(path)}.", file=sys.stderr)
    record.write_bytes(new)


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.3f}" if value == value else ""
    return as_text(str(value))
