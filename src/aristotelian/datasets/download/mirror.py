"""A folder or base URL, laid out as `<source>/<file>`, that is tried before a dataset's own host."""

import os
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

import requests

from aristotelian.datasets.download.transfer import WebPage, transfer
from aristotelian.errors import AristotelianError

VARIABLE = "ARISTOTELIAN_MIRROR"


@dataclass(frozen=True)
class Mirror:
    base: str

    @property
    def is_url(self) -> bool:
        return self.base.lower().startswith(("http://", "https://"))

    def address(self, name: str) -> str:
        return f"{self.base.rstrip('/')}/{name}"

    def copy(self, name: str, destination: Path) -> bool:
        """Copy a file to `destination`. Return False if the mirror does not have it."""
        if not self.is_url:
            if found := Path(self.base, name).is_file():
                shutil.copyfile(Path(self.base, name), destination)
            return found
        try:
            transfer(self.address(name), destination)
        except requests.HTTPError as error:
            # Object stores answer 403 for a missing file when they do not allow listing.
            if error.response is not None and error.response.status_code in (403, 404):
                return False
            raise
        return True

    def listed_checksum(self, name: str) -> str | None:
        """Look up the file's SHA-256 in the mirror's `SHA256SUMS`. It is None if the file is not listed there."""
        with tempfile.TemporaryDirectory() as folder:
            sums = Path(folder, "SHA256SUMS")
            try:
                if not self.copy(sums.name, sums):
                    return None
            except WebPage:  # Some servers answer every missing path with their front page.
                return None
            lines = sums.read_text(encoding="utf-8-sig", errors="replace").splitlines()
        for line in lines:
            match line.split():
                # `sha256sum` marks binary mode with a star, and repeats the path as it was typed.
                case [checksum, path] if Path(path.removeprefix("*").replace("\\", "/")) == Path(name):
                    return checksum.lower()
        return None


def configured_mirror() -> Mirror | None:
    base = os.environ.get(VARIABLE, "").strip()
    if not base:
        return None
    if Mirror(base).is_url:
        return Mirror(base)
    folder = Path(base).expanduser()
    if not folder.is_dir():
        raise AristotelianError(
            f"{VARIABLE} is {base!r}, which is neither a folder nor an http(s) address. Correct or unset it."
        )
    return Mirror(str(folder))
