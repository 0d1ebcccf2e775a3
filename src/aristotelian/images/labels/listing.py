"""The labelled images that a folder or table gives, and an account of every file that it leaves out."""

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from aristotelian.errors import some
from aristotelian.images.labels.options import ReadOptions

_NAMED = 3


class Labelled(NamedTuple):
    """An image with its label. `group` is the patient, lesion or part that it shows, or the picture that it copies."""

    path: Path
    label: str
    split: str | None = None
    group: str | None = None


class Place(NamedTuple):
    """Where a packed image is: in a row of a Parquet file's column, or of an archive's array."""

    file: Path
    column: str
    row: int


@dataclass
class Listing:
    """What the readers of folders and tables have found below `root`.

    classes: those of the model that the images are for, if it has been fitted
    photos: the images to use
    packed: the place of each image that has no file of its own
    inputs: every table and image that was met, used or not, which no output may overwrite
    faults: what must be mended before the images can be used
    doubts: what is probably a mistake, but can be read as it stands
    warnings: what the user should know, besides the files that were left out
    """

    root: Path
    options: ReadOptions = field(default_factory=ReadOptions)
    classes: Sequence[str] = ()
    photos: list[Labelled] = field(default_factory=list)
    packed: dict[Path, Place] = field(default_factory=dict)
    inputs: set[Path] = field(default_factory=set)
    faults: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    left_out: dict[Path, tuple[str, str]] = field(default_factory=dict)

    def name(self, path: Path) -> str:
        """Give the path below `root`, or the whole path if it lies elsewhere."""
        return str(path).removeprefix(str(self.root).rstrip(os.sep) + os.sep).replace(os.sep, "/")

    def search(self, pattern: str, path: Path) -> str | None:
        """Give the pattern's first group in the path below `root`, or None if that is absent or empty."""
        return (match[1] or None) if (match := re.search(pattern, self.name(path))) else None

    def leave_out(self, path: Path, reason: str, noun: str = "image") -> None:
        """Record why a file is not used. `reason` follows a count of one or of many, as in "with no label"."""
        self.left_out.setdefault(path, (noun, reason))

    def admits(self, path: Path) -> bool:
        """Record an image as met, and say whether `include` and `exclude` keep it."""
        self.inputs.add(path)
        if option := self.options.rejects(self.name(path)):
            self.leave_out(path, f"because of {self.options.spelled(option)}")
        return not option

    @property
    def notes(self) -> list[str]:
        """List the lines to show the user: how many files were left out for each reason, and then the warnings."""
        names = defaultdict(list)
        for path, why in self.left_out.items():
            names[why].append(self.name(path))
        counts = [
            f"Leaving out {counted(len(each), noun)} {reason}: {some(each, _NAMED)}."
            for (noun, reason), each in names.items()
        ]
        return [*counts, *(f"Warning: {warning}" for warning in dict.fromkeys(self.warnings))]


def counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"
