"""Find the file that a table's cell means."""

import os
import unicodedata
from collections import defaultdict
from functools import cached_property
from pathlib import Path

from aristotelian.images.files import files_below, is_photo


class Finder:
    """Find files by their paths below `folder`, which is indexed only if some path is not found as it was typed."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def candidates(self, typed: str) -> list[Path]:
        """Give the file at this path, or else every image whose path ends so, with or without its suffix."""
        plain = typed.replace("\\", "/")
        # Windows separates folders with backslashes, and macOS may store accents decomposed.
        for spelling in (typed, plain, *(unicodedata.normalize(form, plain) for form in ("NFC", "NFD"))):
            if os.path.isfile(path := self.folder / os.path.expanduser(spelling)):  # noqa: PTH111, PTH113
                return [path]
        *folders, name = _folded(plain).removeprefix("./").split("/")
        ending = "/".join(["", *folders])
        return [
            path
            for path in self._by_name.get(name, ())
            if _folded(f"/{path.parent.as_posix()}").endswith(ending) and is_photo(path)
        ]

    @cached_property
    def _by_name(self) -> dict[str, list[Path]]:
        paths = defaultdict(list)
        for path in files_below(self.folder, skip_forbidden=True):
            for name in {_folded(path.name), _folded(path.stem)}:
                paths[name].append(path)
        return paths


def _folded(text: str) -> str:
    return unicodedata.normalize("NFC", text).casefold()
