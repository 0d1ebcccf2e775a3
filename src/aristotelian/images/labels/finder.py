"""Find the file that a table's cell means."""

import os
import re
import unicodedata
from collections import defaultdict
from decimal import Decimal
from functools import cached_property
from pathlib import Path
from urllib.parse import unquote

from aristotelian.images.files import files_below, is_photo
from aristotelian.images.labels.spelling import bare_label

# Label Studio serves local files by a query, and stores an upload under eight random digits and a tidied name.
_SERVED = re.compile(r".*/data/local-files/?\?d=(.*)")
_UPLOADED = re.compile(r"(?:.*/)?upload/\d+/([0-9a-f]{8}-([^/]+))")
_URL = re.compile(r"[a-z][a-z0-9]+:/(/[^?]*).*")
_ABSOLUTE = re.compile(r"/|~/|[a-z]:/")

_Folders = tuple[str, ...]


class Finder:
    """Find files by their paths below `folder`, which is indexed only if some path is not found as it was typed."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        # For each file that was found only by the end of a longer path, the first such path.
        self.shortened: dict[Path, str] = {}

    def candidates(self, typed: str) -> list[Path]:
        """Give the file at this path, or else every image whose path ends so, with or without its suffix.

        Failing that, the path may have been written on another machine or server, and its own end is looked for.
        """
        plain = typed.replace("\\", "/")
        # Windows separates folders with backslashes, and macOS may store accents decomposed.
        for spelling in (typed, plain, *(unicodedata.normalize(form, plain) for form in ("NFC", "NFD"))):
            if os.path.isfile(path := self.folder / os.path.expanduser(spelling)):  # noqa: PTH111, PTH113
                return [path]
        *folders, name = _folded(plain).removeprefix("./").split("/")
        # A spreadsheet makes the id 0007 the number 7, and pandas may make that 7.0.
        if found := self._ending(tuple(folders), name) or self._ending(tuple(folders), _as_number(name)):
            return found
        if folders and not os.path.isdir(self.folder / Path(plain).parent):  # noqa: PTH112
            found = self._moved(_folded(plain))
        for path in found:
            self.shortened.setdefault(path, typed)
        return found

    def _moved(self, typed: str) -> list[Path]:
        if upload := _UPLOADED.fullmatch(typed):
            return self._ending((), upload[1]) or self._ending((), _as_upload(upload[2]))
        if address := _SERVED.fullmatch(typed) or _URL.fullmatch(typed):
            typed = "/" + _folded(unquote(address[1])).replace("\\", "/")
        *folders, name = typed.split("/")
        endings = [tuple(folders[start:]) for start in range(len(folders) + 1)]
        # The longest end that names a folder here decides, so that no file stands in for its namesake in another.
        ending = next((each for each in endings if each in self._endings), ())
        found = self._ending(ending, name)
        if _ABSOLUTE.match(typed):
            return found
        # A relative path can only have been written from a folder further up.
        return [path for path in found if ending and len(path.parent.relative_to(self.folder).parts) <= len(ending)]

    def _ending(self, folders: _Folders, name: str | Decimal) -> list[Path]:
        return [
            path
            for path in self._by_name.get(name, ())
            if (not folders or self._folders[path.parent][-len(folders) :] == folders) and is_photo(path)
        ]

    @cached_property
    def _files(self) -> list[Path]:
        return list(files_below(self.folder, skip_forbidden=True))

    @cached_property
    def _by_name(self) -> dict[str | Decimal, list[Path]]:
        paths = defaultdict(list)
        for path in self._files:
            name, stem = _folded(path.name), _folded(path.stem)
            for key in {name, stem, _as_number(stem), _as_upload(name)}:
                paths[key].append(path)
        return paths

    @cached_property
    def _folders(self) -> dict[Path, _Folders]:
        parents = {path.parent for path in self._files}
        return {parent: tuple(map(_folded, parent.absolute().parts)) for parent in parents}

    @cached_property
    def _endings(self) -> set[_Folders]:
        return {parts[start:] for parts in self._folders.values() for start in range(len(parts))}


def _folded(text: str) -> str:
    return unicodedata.normalize("NFC", text).casefold()


def _as_number(name: str) -> str | Decimal:
    """Give the whole number that a name spells, in whatever format, or else the name."""
    number = bare_label(name)
    return number if isinstance(number, Decimal) and number == number.to_integral_value() else name


def _as_upload(name: str) -> str:
    """Give the key of a file that was uploaded to Label Studio, whose name Django has tidied. No name has a slash."""
    return "upload/" + re.sub(r"[^-\w.]", "", name.replace(" ", "_"))
