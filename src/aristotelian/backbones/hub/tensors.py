"""Check that a library loaded every tensor of a checkpoint, and made up none."""

import re
from collections.abc import Iterable


class Mismatch(ValueError):
    """The checkpoint's tensors are not those of the model that its config describes."""


def check_complete(missing: Iterable[str], unused: Iterable[str], not_run: re.Pattern[str]) -> None:
    """Raise if a library filled a tensor at random or dropped one, as it may with only a warning."""
    for names, fault in ((missing, "are missing"), (unused, "have no place in the model that its config describes")):
        if found := sorted(name for name in names if not not_run.fullmatch(name)):
            raise Mismatch(f"{len(found)} of its tensors {fault}, such as {found[0]}")
