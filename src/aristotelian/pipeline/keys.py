"""How a step's code enters its key: as a version number, or as a hash of its source."""

import ast
from functools import cache
from pathlib import Path

from aristotelian.storage import content_digest

KEY_LENGTH = 16

# Hashing these steps' source would let an edit to a comment cost days of extraction. Raise a number whenever
# the step's output changes; tests/pipeline/test_versions.py fails until you do.
VERSIONS = {"store": 1, "plan": 1, "features": 1}

_PACKAGE = Path(__file__).parents[1]


def source_digest(module: str) -> str:
    """A hash of one of our modules and of all of ours that it imports, directly or not."""
    sources: dict[str, str] = {}
    waiting = [module]
    while waiting:
        name = waiting.pop()
        path = _PACKAGE.parent.joinpath(*name.split(".")).with_suffix(".py")
        if name not in sources and name.startswith(f"{_PACKAGE.name}.") and path.is_file():
            sources[name] = path.read_text(encoding="utf-8")
            waiting += _imports(sources[name])
    return content_digest(sources)


def fingerprint(code: str) -> str:
    """What a job checks when it starts: a versioned step's number, or else the digest of a module's source."""
    return str(VERSIONS[code]) if code in VERSIONS else source_digest(code)


@cache
def _imports(source: str) -> list[str]:
    names = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module:
            names += [node.module, *(f"{node.module}.{alias.name}" for alias in node.names)]
    return names
