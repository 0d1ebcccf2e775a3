"""Find the workflow and the studies that ship with it."""

import shlex
from pathlib import Path

from aristotelian.errors import unknown

_PACKAGE = Path(__file__).parents[2]
# A wheel carries the workflow inside the package. An editable install has only the checkout's.
WORKFLOW = _PACKAGE / "_workflow" if (_PACKAGE / "_workflow").exists() else _PACKAGE.parents[1]


def packaged_studies() -> dict[str, Path]:
    return {"paper": WORKFLOW / "config.yaml"} | {path.stem: path for path in sorted(WORKFLOW.glob("studies/*.yaml"))}


def study_file(study: str) -> Path:
    """Find the config file of `study`, which is a path or a packaged study's name."""
    if Path(study).is_file():
        return Path(study)
    if study not in (packaged := packaged_studies()):
        raise unknown("file or study", study, packaged)
    return packaged[study]


def study_argument(file: Path) -> str:
    """Name a config file as a user would type it after `aristotelian run`, for the commands that messages suggest."""
    file = file.absolute()
    return shlex.quote(str(file.relative_to(Path.cwd()) if file.is_relative_to(Path.cwd()) else file))
