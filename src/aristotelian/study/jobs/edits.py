"""Detect edits made during a run. DVC would otherwise record the edited config and code with the earlier results."""

from collections.abc import Iterable
from pathlib import Path

from aristotelian.errors import AristotelianError
from aristotelian.study.methods.imports import PACKAGE


def snapshot(files: Iterable[str | Path]) -> dict[Path, bytes]:
    """Read this package's source and `files`, which are the study's config and its own methods."""
    return {path: path.read_bytes() for path in (*map(Path, files), *PACKAGE.rglob("[!.]*.py"))}


def check_unedited(before: dict[Path, bytes]) -> None:
    for path, content in before.items():
        if not path.exists() or path.read_bytes() != content:
            raise AristotelianError(
                f"{path} was edited during this run, so the results may be those from before the edit. Run again: "
                "only what the edit changed is redone."
            )
