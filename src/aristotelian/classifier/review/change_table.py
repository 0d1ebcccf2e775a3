"""Read the table of paths and labels that `relabel` takes."""

from pathlib import Path

from aristotelian.classifier.csv_files import from_text
from aristotelian.classifier.model.examples import Examples
from aristotelian.classifier.review.relabelling import Change, ExampleFinder
from aristotelian.classifier.review.stamps import STAMP, Stamp
from aristotelian.errors import AristotelianError, some
from aristotelian.images.labels.columns import find_layout
from aristotelian.images.labels.finder import Finder
from aristotelian.images.labels.options import ReadOptions


class _AmongExamples(Finder):
    """A finder that looks among a model's examples, by which a table with no header is recognised."""

    def __init__(self, examples: Examples) -> None:
        self._examples = examples

    def candidates(self, typed: str) -> list[Path]:
        return [Path(self._examples.names[row]) for row in ExampleFinder(self._examples).rows(typed)]


def read_changes(table: Path, examples: Examples, options: ReadOptions) -> list[Change]:
    """Read the table's changes. An empty label removes an example, so a line that may have lost one is refused."""
    if not table.is_file():
        raise AristotelianError(f"There is no file {table}. Name a CSV with the columns `path` and `label`.")
    layout = find_layout(table, _AmongExamples(examples), options)
    if layout.classes:
        raise AristotelianError(f"{table} has no column `label`. Name the one to use with --label-column.")
    if layout.other_label_columns and not options.label_column:
        headings = some(list(map(repr, [layout.header[layout.columns["label"]], *layout.other_label_columns])))
        raise AristotelianError(f"{table} has several columns of labels: {headings}. Choose with --label-column.")
    path, label = layout.columns["path"], layout.columns["label"]
    changes, faults = [], []
    for line, cells in layout.rows:
        place = f"Line {line} of {table}"
        if any(cells[len(layout.header) :]):
            faults.append(f"{place} has more cells than the header. Put quotes around a cell that has a comma.")
        elif len(cells) <= max(path, label):
            faults.append(f"{place} has too few cells. To remove an example, keep the comma before its empty label.")
        elif "\n" in cells[label]:
            faults.append(f"{place} has a line break in its label. Check its quotation marks.")
        else:
            stamp = Stamp.read(dict(zip(layout.header, cells, strict=False)).get(STAMP, ""))
            changes.append(
                Change(cells[path], from_text(cells[label]), place, stamp.entry(table.name) if stamp else "")
            )
    if faults:
        raise AristotelianError("\n  ".join([*faults[:10], "Nothing was changed."]))
    return changes
