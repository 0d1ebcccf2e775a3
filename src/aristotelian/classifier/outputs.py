"""Check where a command is to write, before any work is done, and move aside a file that must not be lost."""

import os
import tempfile
from collections.abc import Iterable
from itertools import count
from pathlib import Path

from aristotelian.classifier.output_kinds import Kind, describe_kind, is_kind
from aristotelian.errors import AristotelianError

# File systems allow 255 bytes in a name, and the temporary files beside an output add to its name.
_LONGEST_NAME = 249


def writable(output: Path, inputs: Iterable[Path], kind: Kind) -> Path:
    """Give the path to write a file of this `kind` to, with links followed.

    It refuses any of the `inputs`, a file with any other content than an output of that kind, and what cannot be
    written.
    """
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
        if target.stat().st_size and not is_kind(target, kind):
            raise AristotelianError(
                f"{output} is not {describe_kind(kind)} that aristotelian wrote, so it was left as it is. Move it "
                "away, or name another file."
            )
    folder = next(filter(os.path.lexists, target.absolute().parents))
    try:
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise AristotelianError(
            f"{output} cannot be written, because no file can be made in {folder} ({error.strerror}). Choose "
            "another folder."
        ) from error
    return target


def set_aside(path: Path) -> Path:
    """Rename a file to the first free name of `next.1.csv`, `next.2.csv` and so on, and give that name.

    The caller holds `sole_writer(path)`.
    """
    names = (path.with_name(f"{path.stem}.{number}{path.suffix}") for number in count(1))
    return path.rename(next(name for name in names if not os.path.lexists(name)))


def link_target(path: Path) -> Path:
    """Give the file that a symbolic link leads to, or else the path as it is."""
    return Path(os.path.realpath(path)) if path.is_symlink() else path


def weight_files(folders: Iterable[str]) -> list[Path]:
    """List the files in folders of weights, which are inputs too."""
    return [path for folder in folders for path in Path(folder).glob("*")]
