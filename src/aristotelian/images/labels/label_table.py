"""Take labels from a table, as a person types it, a spreadsheet saves it or a dataset is published."""

import filecmp
import re
from collections import defaultdict
from pathlib import Path

from aristotelian.errors import AristotelianError, some, unknown
from aristotelian.images.files import children, is_photo
from aristotelian.images.labels.columns import Layout, find_layout, is_one
from aristotelian.images.labels.finder import Finder
from aristotelian.images.labels.listing import Labelled, Listing
from aristotelian.images.labels.non_classes import find_several_labels
from aristotelian.images.labels.spelling import plain_label
from aristotelian.images.labels.splits import SPLIT_NAMES

_SPREADSHEET_ERROR = re.compile(r"#(N/A|NAME\?|(REF|VALUE|DIV/0|NUM|NULL|SPILL)!)")


class _BadRow(Exception):
    """A fault in a row, and its cure. Rows with the same cure are reported together."""


def read_table(table: Path, listing: Listing, finder: Finder | None = None) -> list[Labelled]:
    """List the labelled images of a table, whose paths are relative to its folder unless a `finder` knows better."""
    finder = finder or Finder(table.parent)
    layout = find_layout(table, finder, listing.options)
    if not layout.rows:
        raise AristotelianError(f"{table} lists no images. Add a line for each, with its path and label.")
    if layout.other_label_columns and not (listing.options.label_column or listing.options.label_pattern):
        used = [repr(layout.header[position]) for position in layout.classes or [layout.columns["label"]]]
        listing.warnings.append(
            f"The labels of {table} are taken from {some(used)}. To use another column, add "
            f"{listing.options.spelled('label_column', layout.other_label_columns[0])}."
        )
    listing.inputs.add(table)
    listing.left_out.pop(table, None)
    found, faults = [], defaultdict(list)
    unit = {".json": "Entry", ".parquet": "Row"}.get(table.suffix.lower(), "Line")
    for line, cells in layout.rows:
        try:
            if photo := _read_row(cells, layout, finder, listing):
                found.append(photo)
        except _BadRow as fault:
            faults[fault.args[1]].append(f"{unit} {line} of {table} {fault.args[0]}")
    for cure, lines in faults.items():
        more = f".\n  There are {len(lines) - 10:,} more such lines" if len(lines) > 10 else ""
        listing.faults.append(".\n  ".join(lines[:10]) + f"{more}. {cure}")
    if not listing.options.label_pattern and (
        several := find_several_labels((photo.label for photo in found), listing.classes)
    ):
        listing.doubts.append(several)
    if not listing.packed:
        _note_unlisted(table, found, listing)
    return found


def _read_row(cells: list[str], layout: Layout, finder: Finder, listing: Listing) -> Labelled | None:
    width = len(layout.header)
    if any(cells[width:]):
        raise _BadRow(
            f"has more cells than the header, after {cells[width - 1]!r}", "Put quotes around a cell that has a comma."
        )
    padded = cells + [""] * (width - len(cells))
    row = {role: padded[position] for role, position in layout.columns.items()}
    if not row["path"]:
        raise _BadRow("has no path", "Fill it in, or remove the line.")
    if any("\n" in value for value in row.values()):
        raise _BadRow("has a line break in its path or label", "Check its quotation marks.")
    if errors := list(filter(_SPREADSHEET_ERROR.fullmatch, row.values())):
        raise _BadRow(f"has the spreadsheet's error {errors[0]}", "Correct the cell, or empty it.")
    candidates = finder.candidates(row["path"])
    if len(cells) == 1 and not candidates:
        raise _BadRow(f"has only {cells[0]!r}, which is no image", "Check its separators, or remove the line.")
    if not (path := _choose(row["path"], candidates or [finder.folder / row["path"]], listing)):
        return None
    if (other := finder.shortened.get(path, row["path"])) != row["path"]:
        raise _BadRow(
            f"has {row['path']!r}, but {listing.name(path)} is the only such image, and {other!r} ends in it too",
            "Give each image's path from the table's folder.",
        )
    label = _hot_label(padded, layout) if layout.classes else row.get("label", "")
    if not (plain_label(label) or listing.options.label_pattern):
        listing.leave_out(path, "with no label")
        return None
    return Labelled(path, label, _split(row["split"]) if "split" in row else None, row.get("group") or None)


def _choose(typed: str, candidates: list[Path], listing: Listing) -> Path | None:
    """Give the one candidate that `include` and `exclude` keep. Exact copies count as one."""
    kept = [path for path in candidates if listing.admits(path)]
    if any(not filecmp.cmp(kept[0], other, shallow=False) for other in kept[1:]):
        options = listing.options
        raise _BadRow(
            f"has {typed!r}, which could be {some(list(map(listing.name, kept)), 3)}",
            f"Give more of the path, or choose with {options.spelled('include')} or {options.spelled('exclude')}.",
        )
    for copy in kept[1:]:
        listing.leave_out(copy, "with an exact copy of the same name")
    return kept[0] if kept else None


def _hot_label(cells: list[str], layout: Layout) -> str:
    labels = [layout.header[position] for position in layout.classes if is_one(cells[position])]
    if len(labels) > 1:
        raise _BadRow(f"has several labels: {some(list(map(repr, labels)))}", "Keep a single 1 in each line.")
    return labels[0] if labels else ""


def _split(typed: str) -> str:
    if not typed:
        raise _BadRow("has no split", "Fill it in, or remove the line.")
    if typed.lower() not in SPLIT_NAMES:
        raise _BadRow(f"has the split {typed!r}", str(unknown("split", typed, dict.fromkeys(SPLIT_NAMES.values()))))
    return SPLIT_NAMES[typed.lower()]


def _note_unlisted(table: Path, found: list[Labelled], listing: Listing) -> None:
    """Record the images that lie beside the listed ones, or in the folder that the user named, and are not listed."""
    listed = {photo.path for photo in found}
    beside = (
        path
        for folder in {path.parent for path in listed if path.is_file()}
        for path in children(folder)
        if path not in listed and is_photo(path)
    )
    met = (path for path in listing.inputs - listed - {table} if path.is_relative_to(table.parent))
    for path in sorted({*beside, *met}):
        listing.inputs.add(path)
        listing.leave_out(path, f"that {table.name} does not list")
