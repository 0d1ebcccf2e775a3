"""What the classifier's commands share: safe outputs, and images that may be skipped."""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from aristotelian.classifier.examples import Picture
from aristotelian.classifier.pictures import UnreadableImages, read_pictures
from aristotelian.errors import AristotelianError


def writable(output: Path, inputs: Iterable[Path]) -> Path:
    """Where to write, with links followed. It is checked before any work is spent."""
    if output.exists() and not output.is_file():
        raise AristotelianError(f"{output} is a folder or a device. Give -o the name of a file.")
    if output.exists() and any(path.exists() and output.samefile(path) for path in inputs):
        raise AristotelianError(f"{output} is also an input, and would be overwritten. Give -o another name.")
    return output.resolve() if output.is_symlink() else output


def pictures_of(images: Iterable[tuple[Path, Any]], size: int, skip_unreadable: bool) -> Iterator[Picture]:
    skipped: list[str] | None = [] if skip_unreadable else None
    try:
        yield from read_pictures(images, size, skipped)
    except UnreadableImages as error:
        raise AristotelianError(f"{error}\nTo go on without them, add --skip-unreadable.") from error
    for fault in skipped or ():
        print(f"Skipped {fault}", file=sys.stderr)
