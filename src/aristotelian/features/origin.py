"""A feature set's origin: the precision, weights, data and plan that were used, with `auto` and branches resolved."""

import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from aristotelian.errors import AristotelianError
from aristotelian.features.parts import set_of
from aristotelian.storage import Format

ORIGIN = Format("features-origin", 1)

_MEANINGS = {
    "precision": "precision",
    "revision": "revision of the weights",
    "data": "copy of the data",
    "plan": "sampling plan",
}


def record_origin(folder: Path, proposed: Mapping[str, Any]) -> dict[str, Any]:
    """Record `proposed` as the origin, unless another part or an earlier run recorded one. Return the recorded one."""
    path = folder / "origin.json"
    folder.mkdir(parents=True, exist_ok=True)
    if not path.exists():
        # Parts may start at once, so each has a draft of its own. Should two still race, `check_same` will tell.
        with tempfile.TemporaryDirectory(prefix=".", suffix=".tmp", dir=folder) as scratch:
            ORIGIN.save_json(Path(scratch, path.name), proposed)
            Path(scratch, path.name).replace(path)
    return ORIGIN.load_json(path)


def check_same(path: Path, found: Mapping[str, Any], expected: Mapping[str, Any]) -> None:
    """Refuse to mix the features at `path` with others that were made differently."""
    for field, value in expected.items():
        if found[field] != value:
            raise AristotelianError(
                f"{path} was made with another {_MEANINGS[field]} ({found[field]}, not {value}), and features "
                f"of two kinds cannot be mixed. Delete the folder {set_of(path)} and run again."
            )
