"""Import a method's module, check what it yields, and report a mistake in it by file and line."""

import logging
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module, invalidate_caches
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any, Self

from aristotelian.errors import AristotelianError
from aristotelian.method.spec import MethodSpec, Task
from aristotelian.study.methods.imports import FOLDER_PACKAGE, OURS, PACKAGE, is_library
from aristotelian.study.methods.sources import MethodSource

log = logging.getLogger(__name__)


class MethodModule:
    """A context in which a method's module and the user's modules beside it can be imported."""

    def __init__(self, source: MethodSource) -> None:
        self._source = source
        files = source.dependencies().files
        self._covered = {path.resolve() for path in files.values()}
        self._users = {path.resolve() for name, path in files.items() if name.partition(".")[0] != OURS}
        self._users.add(source.path.resolve())
        self._packages = {FOLDER_PACKAGE, *(name.partition(".")[0] for name in files)} - {OURS}
        # The line at which each method was yielded, and under "" that of `contenders` itself.
        self._lines = {"": 1}

    def __enter__(self) -> Self:
        self._before = set(sys.modules), list(sys.path), sys.dont_write_bytecode
        # Python would trust its bytecode after an edit that keeps the file's size and falls within the same second.
        sys.dont_write_bytecode = True
        if self._source.folder:
            sys.path.insert(0, str(self._source.folder))
        sys.path.append(str(Path.cwd()))
        invalidate_caches()
        return self

    def __exit__(self, error: object, *_: object) -> None:
        modules, sys.path[:], sys.dont_write_bytecode = self._before
        uncovered = []
        for name in set(sys.modules) - modules:
            file = getattr(sys.modules[name], "__dict__", {}).get("__file__")
            path = Path(file).resolve() if isinstance(file, str) and Path(file).is_file() else None
            if path in self._users or name.partition(".")[0] in self._packages:
                del sys.modules[name]
            elif path and path not in self._covered and _is_users(name, path):
                uncovered.append(str(path))
        if uncovered and not error and not self._source.is_builtin:
            raise AristotelianError(
                f"The method {self._source} imports {min(uncovered)} in a way that its key cannot follow, so an edit "
                "there would leave its scores stale. Move that file beside the method, or put its folder on PYTHONPATH."
            )

    def specs(self, task: Task) -> list[MethodSpec]:
        """Call the module's `contenders(task)`, and check each method that it gives."""
        specs: list[MethodSpec] = []
        with self.reporting_errors():
            if not callable(contenders := getattr(self._import(), "contenders", None)):
                raise AristotelianError("It should define a function `contenders(task)` that yields `MethodSpec`s")
            self._lines[""] = getattr(getattr(contenders, "__code__", None), "co_firstlineno", 1)
            given = contenders(task)
            for spec in [given] if isinstance(given, MethodSpec) else given or ():
                if frame := getattr(given, "gi_frame", None):
                    self._lines[""] = frame.f_lineno
                _check(spec, [each.name for each in specs])
                specs.append(spec)
                self._lines[spec.name] = self._lines[""]
            if not specs:
                protocol = "episodes" if task.episodic else "all-way trials"
                raise AristotelianError(f"`contenders` yields no `MethodSpec` for {protocol}")
        return specs

    @contextmanager
    def reporting_errors(self, spec: MethodSpec | None = None) -> Iterator[None]:
        """Name the user's last line in the traceback, or else the line that yielded `spec`."""
        try:
            yield
        except (Exception, SystemExit) as error:
            if self._source.is_builtin:
                raise
            log.info("The method failed", exc_info=True)
            places = [(str(self._source.path), self._lines[spec.name if spec else ""])]
            places += [(frame.filename, frame.lineno or 1) for frame in traceback.extract_tb(error.__traceback__)]
            if isinstance(error, SyntaxError):
                places.append((error.filename or "", error.lineno or 1))
            file, line = next(place for place in reversed(places) if Path(place[0]).resolve() in self._users)
            kind = "" if isinstance(error, AristotelianError) else f"{type(error).__name__}: "
            reason = " ".join((error.msg if isinstance(error, SyntaxError) else str(error)).split()).rstrip(".")
            raise AristotelianError(f"{file}, line {line}: {kind}{reason}.") from error

    def _import(self) -> ModuleType:
        module = self._source.module
        if not module.startswith(f"{FOLDER_PACKAGE}."):
            return import_module(module)
        sys.modules[FOLDER_PACKAGE] = package = ModuleType(FOLDER_PACKAGE)
        package.__path__ = [str(self._source.folder)]
        spec = spec_from_file_location(module, self._source.path)
        assert spec and spec.loader
        sys.modules[module] = module_from_spec(spec)
        spec.loader.exec_module(sys.modules[module])
        return sys.modules[module]


def _is_users(name: str, path: Path) -> bool:
    in_python = name.partition(".")[0] in sys.stdlib_module_names or path.is_relative_to(
        Path(sys.base_prefix).resolve()
    )
    # torch generates a few modules in temporary folders, under private names.
    return not (in_python or name.startswith("_") or is_library(path) or path.is_relative_to(PACKAGE.resolve()))


def _check(spec: Any, taken: list[str]) -> None:
    if not isinstance(spec, MethodSpec):
        raise AristotelianError(f"`contenders` should yield `aristotelian.MethodSpec`s, not a {type(spec).__name__}")
    if not isinstance(spec.name, str) or not spec.name.strip() or spec.name in ("paper", *taken):
        raise AristotelianError(f"A method needs a name of its own, other than 'paper', and cannot have {spec.name!r}")
    if not (len(spec.columns) and all(not isinstance(column, str) and len(column) == 2 for column in spec.columns)):
        raise AristotelianError(f"`columns` should be a list such as [('norm', 'mean')], not {spec.columns!r}")
    if not isinstance(spec.views, int) or spec.views < 1:
        raise AristotelianError(f"`views` should be a whole number from 1, not {spec.views!r}")
    for field, action in (("classifier", "predict"), ("encoder", "transform")):
        estimator = getattr(spec, field)
        if isinstance(estimator, type):
            raise AristotelianError(f"`{field}` is a class. Give an instance of it: {estimator.__name__}()")
        if (estimator is not None or field == "classifier") and not hasattr(estimator, "fit"):
            raise AristotelianError(f"`{field}` should have the methods `fit` and `{action}`")
