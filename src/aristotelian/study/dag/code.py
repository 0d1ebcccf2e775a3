"""How a step's code enters its key: as a version number, or as a hash of its source."""

from aristotelian.storage import content_digest
from aristotelian.study.dag.steps import STEPS
from aristotelian.study.methods.imports import dependencies, read_source
from aristotelian.study.methods.sources import MethodSource

KEY_LENGTH = 16
# A string is the name of a step that has a version, or of one of our modules.
Code = str | MethodSource


def fingerprint(code: Code) -> str:
    """Give a step's version, or else a hash of the code's source and of all that it imports."""
    if isinstance(code, MethodSource):
        return code.digest()
    if code in STEPS:
        return str(STEPS[code].version)
    return content_digest({name: read_source(path) for name, path in dependencies(code).files.items()})
