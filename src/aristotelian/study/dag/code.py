"""Fingerprint the code behind a file, for its key."""

from aristotelian.storage import content_digest
from aristotelian.study.dag.steps import STEPS
from aristotelian.study.methods import imports
from aristotelian.study.methods.sources import MethodSource

SCORING, RENDERING = "the scores", "the results"

# `SCORING`, `RENDERING`, the name of a rule that has a version, or a method of a comparison.
Code = str | MethodSource

_PACKAGES = {SCORING: ("features", "method", "protocols"), RENDERING: ("",)}
_SUFFIXES = (".py", ".html", ".css", ".js")


def fingerprint(code: Code) -> str:
    """Give a rule's version, or a hash of a method's source or of whole packages.

    The built-in methods are left out of the packages, so that adding one reruns no other score.
    """
    if isinstance(code, MethodSource):
        return code.digest()
    if code in STEPS:
        return str(STEPS[code].version)
    root = imports.PACKAGE
    paths = [path for name in _PACKAGES[code] for path in (root / name).rglob("[!.]*") if path.suffix in _SUFFIXES]
    ours = [path for path in paths if path.parent.name != "builtin"]
    return content_digest({path.relative_to(root).as_posix(): imports.read_source(path) for path in ours})
