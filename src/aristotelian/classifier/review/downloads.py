"""Refuse a review page's download that a newer one has replaced, or that the model has moved on from."""

import re
import shlex
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from aristotelian.classifier.model.examples import Examples
from aristotelian.classifier.review.stamps import DOWNLOADS, PICKED_BY, STAMP, Stamp, model_state
from aristotelian.errors import AristotelianError
from aristotelian.images.labels.sheets import read_sheets

# Earlier pages gave their downloads no stamp, and quoted every cell but the headings.
_UNSTAMPED_DOWNLOAD = re.compile(rb'path,label\r\n(".*",".*"\r\n)+')


class _Stamped(NamedTuple):
    """A table, the images that it names, and its stamps. It has several if it was pasted together."""

    file: Path
    paths: frozenset[str]
    stamps: frozenset[Stamp]

    @property
    def time(self) -> str:
        return max((stamp.time for stamp in self.stamps), default="")


def check_download(table: Path, examples: Examples, command: Literal["add", "relabel"]) -> None:
    """Raise if `table` is an outdated download, or an outdated table of `audit`. Anything else passes."""
    given = _read(table)
    if not given.stamps and not _is_unstamped_download(table):
        return
    if command == "add" and any(stamp.command == "audit" for stamp in given.stamps):
        raise AristotelianError(f"{table} comes from `audit`, and lists images that the model has. Use `relabel`.")
    if (given.time or not given.stamps) and (newer := _newer_download(given, examples, command)):
        raise AristotelianError(
            f"{table} is outdated, so nothing was changed. The newer download is {shlex.quote(str(newer))}. Give that "
            f"to `{command}`."
        )
    if _fits(given, examples, command):
        return
    if command == "add" and given.paths <= set(examples.names):
        raise AristotelianError(
            f"The model has every image in {table} already, so nothing was changed. To correct their labels, give it "
            "to `relabel`."
        )
    again = min(given.stamps).command
    raise AristotelianError(
        f"{table} was made for an earlier state of the model, or for another model, and could undo a newer change. "
        f"Nothing was changed. Run `{again}` again, or to use the table all the same, delete its column `{STAMP}`."
    )


def from_suggest(table: Path) -> bool:
    """Say whether `table` is the one that `suggest` wrote, or the download of its page."""
    marks = ({PICKED_BY}, {"suggested", "confidence", "unfamiliar"})
    return any(_records(table, mark) for mark in marks)


def _fits(table: _Stamped, examples: Examples, command: str) -> bool:
    """Say whether the model is as the table found it, but for what the same page has changed since."""
    states = {model_state(examples)}
    has_news = command == "relabel" or not table.paths <= set(examples.names)
    before_adding = {model_state(examples, without=table.paths)} if has_news else set()
    return all(
        stamp.state in states
        or (stamp.command == "suggest" and stamp.state in before_adding)
        or (has_news and stamp.continues(examples, table.file.name))
        for stamp in table.stamps
    )


def _newer_download(table: _Stamped, examples: Examples, command: str) -> Path | None:
    """Find the latest download for this model that a browser saved beside `table`, if it is later than that.

    Browsers add ` (1)`, `(1)`, `-1`, ` 2` or a date to a name that is taken. A file that the user renamed has no rival.
    """
    stems = [Path(name).stem for name in DOWNLOADS.values() if table.file.name.startswith(Path(name).stem)]
    beside = (_read(path) for stem in stems for path in table.file.parent.glob(f"{stem}*.csv*"))
    newer = [each for each in beside if each.time > table.time and _fits(each, examples, command)]
    return max(newer, key=lambda each: each.time).file if newer else None


def _is_unstamped_download(table: Path) -> bool:
    return (
        table.name in DOWNLOADS.values() and table.is_file() and bool(_UNSTAMPED_DOWNLOAD.fullmatch(table.read_bytes()))
    )


def _read(table: Path) -> _Stamped:
    records = _records(table, {STAMP})
    stamps = (Stamp.read(record.get(STAMP, "")) for record in records)
    return _Stamped(table, frozenset(record.get("path", "") for record in records), frozenset(filter(None, stamps)))


def _records(table: Path, headings: set[str]) -> list[dict[str, str]]:
    """Give the rows of a table that has these headings. Its faults are left for the command's own reader to name."""
    with suppress(AristotelianError, OSError):
        for sheet in read_sheets(table) if table.is_file() else ():
            for start, header in sheet.top:
                if headings <= set(header):
                    rows = (cells for line, cells in sheet.rows() if line > start and cells != header)
                    return [dict(zip(header, cells, strict=False)) for cells in rows]
    return []
