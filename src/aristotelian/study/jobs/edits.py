"""Detect edits made during a run. DVC would otherwise record the edited config and code with the earlier results."""

from collections.abc import Iterable
from pathlib import Path

from aristotelian.errors import AristotelianError
from aristotelian.study.config import scope
from aristotelian.study.config.schema import Study
from aristotelian.study.methods.imports import PACKAGE


def snapshot(study: Study, files: Iterable[Path]) -> dict[Path, bytes]:
    """Read this package's source, the study's own methods, and its config `files`."""
    methods = [path for method in scope.methods(study) for path in method.dependencies().files.values()]
    return {path: path.read_bytes() for path in (*files, *methods, *PACKAGE.rglob("[!.]*.py"))}


def check_unedited(before: dict[Path, bytes]) -> None:
    for path, content in before.items():
        if not path.exists() or path.read_bytes() != content:
            raise AristotelianError(
                f"{path} was edited during this run, so the results may be those from before the edit. Run again: "
                "only what the edit changed is redone."
            )
