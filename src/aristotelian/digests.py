"""The checksums of a user's own files, remembered so that unchanged ones are never read twice."""

import json
from collections.abc import Sequence
from pathlib import Path

from aristotelian.errors import AristotelianError
from aristotelian.progress import progress
from aristotelian.storage import Format, content_digest, file_digest

FORMAT = Format("digests", 1)

_NOTES = Path("data/digests")


def remembered_digests(folder: Path, names: Sequence[str]) -> dict[str, str]:
    """The SHA-256 of each named file under `folder`. A file is read if its size or times have changed."""
    note = _NOTES / f"{content_digest({'folder': str(folder.resolve())})[:16]}.json"
    try:
        known = FORMAT.load_json(note)
    except AristotelianError:
        known = {}
    states = {name: _state(folder / name) for name in names}
    if changed := [name for name in names if known.get(name, [None])[0] != states[name]]:
        for name in progress(changed, f"Reading {folder}", unit=" files"):
            known[name] = [states[name], file_digest(folder / name)]
        FORMAT.save_json(note, known)
    return {name: known[name][1] for name in names}


def _state(path: Path) -> str:
    status = path.stat()
    return json.dumps([status.st_size, status.st_mtime_ns, status.st_ctime_ns])
