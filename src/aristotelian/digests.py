"""The checksums of input files, remembered so that an unchanged file is read only once."""

import json
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from aristotelian.errors import AristotelianError
from aristotelian.progress import progress
from aristotelian.storage import Format, content_digest, file_digest

FORMAT = Format("digests", 1)
_NOTES = Path(".snakemake/digests")
# In seconds: the resolution of a file's times, on most file systems and on those that keep whole seconds.
_TICK, _COARSE_TICK = 0.02, 2


def remembered_digests(folder: Path, names: Sequence[str]) -> dict[str, str]:
    """Give the SHA-256 of each named file under `folder`. A file is read if its inode, size or times have changed."""
    note = _NOTES / f"{content_digest({'folder': str(folder.resolve())})[:16]}.json"
    try:
        known = FORMAT.load_json(note)
    except AristotelianError:
        known = {}
    states = {name: _state(folder / name) for name in names}
    if changed := [name for name in names if known.get(name, [None])[0] != states[name]]:
        _wait_one_tick(max((folder / name).stat().st_ctime for name in changed))
        for name in progress(changed, f"Reading {folder}", unit=" files"):
            known[name] = [states[name], file_digest(folder / name)]
        with suppress(OSError):  # The note only saves time, and another job may be writing it too.
            FORMAT.save_json(note, known)
    return {name: known[name][1] for name in names}


def _state(path: Path) -> str:
    """The inode is needed because renaming a folder changes none of the times of the files in it."""
    status = path.stat()
    return json.dumps([status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns])


def _wait_one_tick(changed_at: float) -> None:
    """Let the file system's clock move on, so that any write after our read gives the file another time."""
    tick = _COARSE_TICK if changed_at.is_integer() else _TICK
    time.sleep(min(tick, max(0, changed_at + tick - time.time())))
