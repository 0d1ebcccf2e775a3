"""Find the source files that a method imports, directly or not, without running any of them."""

import ast
import os
import sys
from collections.abc import Iterator
from functools import cache
from importlib.util import find_spec, resolve_name
from pathlib import Path
from typing import NamedTuple

OURS = "aristotelian"
BUILTIN = "aristotelian.method.builtin"
# The files in a user's folder are imported as the modules of this package, so that relative imports work there.
FOLDER_PACKAGE = "_aristotelian_methods"
PACKAGE = Path(__file__).parents[2]

_IMPORT_FUNCTIONS = {"import_module", "__import__"}
_LOADERS = {"spec_from_file_location", "SourceFileLoader", "run_path", "run_module", "exec", "addsitedir"}


class Dependencies(NamedTuple):
    """Source `files`, under names that do not depend on where they lie, and the installed `libraries`."""

    files: dict[str, Path]
    libraries: set[str]


def dependencies(module: str, path: Path | None = None, folder: Path | None = None) -> Dependencies:
    """Follow the imports of `module`, whose file is `path`, through the user's code and the built-in methods.

    `folder` is searched before `sys.path`, and the working folder after it. A module is the user's if it is in
    `module`'s own top-level package, or lies outside the standard library and `site-packages`. If a user's file
    computes what it imports, every Python file below that file's folder counts.
    """
    found, find = Dependencies({}, set()), cache(find_module)
    waiting, seen = [(module, path), *((parent, None) for parent in _parents(module))], set()
    while waiting:
        name, file = waiting.pop()
        # The rest of our own code counts by whole packages.
        ours = name.partition(".")[0] == OURS and not name.startswith(f"{BUILTIN}.")
        if ours or name in seen or not (file := file or find(name, folder)):
            continue
        seen.add(name)
        top = name.partition(".")[0]
        if top not in (OURS, FOLDER_PACKAGE, module.partition(".")[0]) and is_library(file):
            found.libraries.add(top)
        elif file.is_file():
            found.files[name] = file
            package = name if file.stem == "__init__" else name.rpartition(".")[0]
            imported, computed = _imports(file.read_bytes(), package) if file.suffix == ".py" else ((), False)
            waiting += [(each, None) for full in imported for each in (full, *_parents(full))]
            if computed:
                waiting += _files_below(file.parent, package or FOLDER_PACKAGE)
    return found


def find_module(name: str, folder: Path | None = None) -> Path | None:
    """Find a module's file, or a namespace package's folder. It is None for the standard library."""
    top, _, rest = name.partition(".")
    if top == OURS:
        return _descend(PACKAGE / "__init__.py", rest)
    if top == FOLDER_PACKAGE:
        return _descend(folder, rest)
    found = _child(folder, top) if folder else None
    importable = top not in sys.stdlib_module_names and top.isidentifier() and top != "__main__"
    if importable and not (found and found.is_file()):
        # As in Python, a bare folder counts only if no module or package has its name.
        places = filter(None, (_installed(top), found, _child(Path.cwd(), top)))
        found = max(places, key=Path.is_file, default=None)
    return _descend(found, rest)


def is_library(path: Path) -> bool:
    return not {"site-packages", "dist-packages"}.isdisjoint(path.parts)


def read_source(path: Path) -> str:
    """Read a file so that its line endings make no difference."""
    return path.read_bytes().replace(b"\r\n", b"\n").decode("latin-1")


def _descend(path: Path | None, name: str) -> Path | None:
    for part in name.split(".") if name else ():
        if path is None or (path.is_file() and path.stem != "__init__"):
            return None
        path = _child(path if path.is_dir() else path.parent, part)
    return path


def _installed(top: str) -> Path | None:
    if not (spec := find_spec(top)):
        return None
    location = spec.origin if spec.has_location else next(iter(spec.submodule_search_locations or ()), None)
    return Path(location) if location else None


def _child(folder: Path, name: str) -> Path | None:
    candidates = (folder / name / "__init__.py", folder / f"{name}.py")
    return next(filter(Path.is_file, candidates), folder / name if (folder / name).is_dir() else None)


def _parents(name: str) -> list[str]:
    return [name[:position] for position, character in enumerate(name) if character == "."]


def _files_below(folder: Path, package: str) -> Iterator[tuple[str, Path]]:
    for root, folders, files in os.walk(folder):
        if "pyvenv.cfg" in files or "conda-meta" in folders:
            folders.clear()
            continue
        folders[:] = [name for name in folders if not name.startswith(".")]
        for path in (Path(root, name) for name in files if name.endswith(".py")):
            parts = path.relative_to(folder).with_suffix("").parts
            yield ".".join([package, *parts]).removesuffix(".__init__"), path


def _imports(source: bytes, package: str) -> tuple[list[str], bool]:
    """List the absolute names that a source may import, and say whether it computes any others."""
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError):
        return [], False  # Importing it will report the mistake.
    names, computed = [], False
    for node in _runtime_nodes(tree):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            try:
                base = resolve_name("." * node.level + (node.module or ""), package)
            except ImportError:
                continue
            names += [base, *(f"{base}.{alias.name}" for alias in node.names)]
            # A package's `__all__` may name any of its modules.
            computed |= node.names[0].name == "*" and base == package
        elif isinstance(node, ast.Call):
            called = getattr(node.func, "attr", None) or getattr(node.func, "id", None)
            first = getattr(next(iter(node.args), None), "value", None)
            if called in _IMPORT_FUNCTIONS and len(node.args) == 1 and isinstance(first, str) and first[:1] != ".":
                names.append(first)
            else:
                computed |= called in _IMPORT_FUNCTIONS | _LOADERS
        elif isinstance(node, ast.Attribute):
            computed |= node.attr == "path" and getattr(node.value, "id", None) == "sys"
    return names, computed


def _runtime_nodes(node: ast.AST) -> Iterator[ast.AST]:
    yield node
    for_types = isinstance(node, ast.If) and ast.unparse(node.test).endswith("TYPE_CHECKING")
    for child in node.orelse if isinstance(node, ast.If) and for_types else ast.iter_child_nodes(node):
        yield from _runtime_nodes(child)
