"""Check where a command is to write, before any work is done."""

import os
import tempfile
from collections.abc import Iterable
from pathlib import Path

from aristotelian.errors import AristotelianError

# File systems allow 255 bytes in a name, and the temporary files beside an output add to its name.
_LONGEST_NAME = 249


def writable(output: Path, inputs: Iterable[Path]) -> Path:
    """Give the path to write to, with links followed. It refuses any of the `inputs`, and what cannot be written."""
    if len(os.fsencode(output.name)) > _LONGEST_NAME:
        raise AristotelianError(f"The name of {output} is too long. Give -o a shorter one.")
    target = link_target(output)
    if os.path.lexists(target):
        if not target.is_file():
            raise AristotelianError(f"{output} is a folder, a device or a loop of links. Move it away, or name a file.")
        if any(path.exists() and target.samefile(path) for path in inputs):
            raise AristotelianError(f"{output} is also an input, and would be overwritten. Give -o another name.")
        if not os.access(target, os.W_OK):
            raise AristotelianError(f"{output} is read-only. Change its permissions, or write to another file.")
    folder = next(filter(os.path.lexists, target.absolute().parents))
    try:
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise AristotelianError(
            f"{output} cannot be written, because no file can be made in {folder} ({error.strerror}). Choose "
            "another folder."
        ) from error
    return target


def link_target(path: Path) -> Path:
    """Give the file that a symbolic link leads to, or else the path as it is."""
    return Path(os.path.realpath(path)) if path.is_symlink() else path


def weight_files(weights: str) -> list[Path]:
    """List the files in a folder of weights, which are inputs too. Weights from the Hub have no such folder."""
    return list(Path(weights).glob("*")) if Path(weights).is_absolute() else []
