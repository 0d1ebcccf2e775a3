"""The stamp by which a review table or a download says which state of a model it was made for."""

import re
from typing import NamedTuple, Self

from aristotelian.classifier.model.examples import Examples
from aristotelian.storage import content_digest

# The column of stamps, and the column that marks the download of `suggest`'s page even if its stamps are deleted.
STAMP, PICKED_BY = "stamp", "picked_by"
# The name that the page of each command asks the browser to give its download.
DOWNLOADS = {"audit": "changes.csv", "suggest": "labels.csv"}
_CELL = re.compile(r"(audit|suggest) ([0-9a-f]{12})(?: (\d{4}-[-\d:.T]+Z))?")


class Stamp(NamedTuple):
    """The `command` that listed an image, the model's `state` then, and for a download the `time` in ISO 8601."""

    command: str
    state: str
    time: str = ""

    def __str__(self) -> str:
        return " ".join(self).strip()

    @classmethod
    def read(cls, cell: str) -> Self | None:
        """Give the stamp in a cell, or None if it holds anything else."""
        return cls(*found.groups("")) if (found := _CELL.fullmatch(cell)) else None

    def entry(self, table: str) -> str:
        """Give what `Examples.corrections` records of a table. `audit`'s own has no time, and is known by its name."""
        return f"{self.command} {self.state} {self.time or f'in {table}'}"

    def continues(self, examples: Examples, table: str) -> bool:
        """Say whether the last correction came from an earlier download of the same page, or from the same table."""
        last = examples.corrections[-1] if examples.corrections else ""
        if not self.time:
            return last == self.entry(table)
        earlier = self.read(last)
        return earlier is not None and earlier[:2] == self[:2] and earlier.time < self.time


def model_state(examples: Examples, without: frozenset[str] = frozenset()) -> str:
    """Identify the examples and their labels, `without` those of some names.

    The corrections count too, so that taking one back does not revive the downloads from before it.
    """
    rows = [name not in without for name in examples.names]
    details = {"labels": examples.labels[rows].tolist(), "corrections": examples.corrections}
    return content_digest(details, {"digests": examples.digests[rows]})[:12]
