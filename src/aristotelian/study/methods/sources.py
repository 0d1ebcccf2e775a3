"""Find the code behind an entry of `comparison.methods`. Nothing here runs that code or loads torch."""

import ast
import pkgutil
from contextlib import suppress
from functools import cache
from importlib.metadata import packages_distributions, version
from pathlib import Path
from typing import NamedTuple

from aristotelian.errors import AristotelianError, unknown
from aristotelian.storage import content_digest
from aristotelian.study.methods.imports import (
    FOLDER_PACKAGE,
    OURS,
    PACKAGE,
    Dependencies,
    dependencies,
    find_module,
    read_source,
)

_NAMED = ("method/builtin",)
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
        return self.module.startswith("aristotelian.method.builtin.")

    def dependencies(self) -> Dependencies:
        return dependencies(self.module, self.path, self.folder)

    def reads_sd(self) -> bool:
        """Say whether the string "sd" occurs in the method's own code: the user's files, or a named method's."""
        homes = tuple(f"{OURS}.{home.replace('/', '.')}." for home in _NAMED)
        files = self.dependencies().files
        own = [path for name, path in files.items() if name.partition(".")[0] != OURS or name.startswith(homes)]
        return any(_has_string(path.read_bytes(), "sd") for path in own if path.suffix == ".py")

    def digest(self) -> str:
        """Hash the source of all that the method imports from us or the user, and the versions of its libraries."""
        files, libraries = self.dependencies()
        versions = {}
        if not self.is_builtin:
            versions = {name: version(name) for library in libraries for name in _providers().get(library, ())}
        return content_digest(
            {"files": {name: read_source(path) for name, path in files.items()}, "versions": versions}
        )


@cache
def _has_string(source: bytes, string: str) -> bool:
    with suppress(SyntaxError, ValueError):  # Importing the file will report the mistake.
        return any(isinstance(node, ast.Constant) and node.value == string for node in ast.walk(ast.parse(source)))
    return False


def find_method(name: str, folder: Path) -> MethodSource:
    """Look up a built-in method, a `.py` file relative to the study's `folder`, or a module."""
    named = {
        module.name: ".".join(["aristotelian", *home.split("/"), module.name])
        for home in reversed(_NAMED)
        for module in pkgutil.iter_modules([str(PACKAGE / home)])
    }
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
