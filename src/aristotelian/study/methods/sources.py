"""Find the code behind an entry of `comparison.methods`. Nothing here runs that code or loads torch."""

import ast
import pkgutil
from functools import cache
from importlib.metadata import packages_distributions, version
from pathlib import Path
from typing import NamedTuple

from aristotelian.errors import AristotelianError, unknown
from aristotelian.storage import content_digest
from aristotelian.study.methods.imports import (
    BUILTIN,
    FOLDER_PACKAGE,
    PACKAGE,
    Dependencies,
    dependencies,
    find_module,
    read_source,
)

# It reads every installed distribution's list of files.
_providers = cache(packages_distributions)


class MethodSource(NamedTuple):
    """`name` is as the study has it, and `path` is the file of `module`. Imports search `folder` first."""

    name: str
    module: str
    path: Path
    folder: Path | None = None

    def __str__(self) -> str:
        return self.name

    @property
    def is_builtin(self) -> bool:
        return self.module.startswith(f"{BUILTIN}.")

    def dependencies(self) -> Dependencies:
        return dependencies(self.module, self.path, self.folder)

    def digest(self) -> str:
        """Hash the method's source and the files that it imports, and the versions of a user's libraries."""
        files, libraries = self.dependencies()
        versions = {}
        if not self.is_builtin:
            versions = {name: version(name) for library in libraries for name in _providers().get(library, ())}
        return content_digest(
            {"files": {name: read_source(path) for name, path in files.items()}, "versions": versions}
        )


def find_method(name: str, folder: Path) -> MethodSource:
    """Look up a built-in method, a `.py` file relative to the study's `folder`, or a module."""
    named = {module.name: f"{BUILTIN}.{module.name}" for module in pkgutil.iter_modules([f"{PACKAGE}/method/builtin"])}
    if name.endswith(".py"):
        path: Path | None = folder / Path(name.replace("\\", "/")).expanduser()
        assert path
        if not path.is_file():
            raise AristotelianError(
                f"comparison.methods names {name}, and there is no {path}. Give its path from the study's file."
            )
        source = MethodSource(name, f"{FOLDER_PACKAGE}.{path.stem.replace('.', '_')}", path, path.parent)
    elif (path := find_module(named.get(name, name), folder)) and path.is_file():
        source = MethodSource(name, named[name], path) if name in named else MethodSource(name, name, path, folder)
    else:
        raise AristotelianError(
            f"{unknown('method', name, named)} Or name a file of your own, such as svm.py, or a module that is "
            "installed or lies beside the study's file."
        )
    try:
        ast.parse(path.read_bytes())
    except SyntaxError as error:
        raise AristotelianError(f"{path}, line {error.lineno or 1}: SyntaxError: {error.msg}.") from error
    return source
