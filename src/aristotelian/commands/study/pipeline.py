"""`aristotelian pipeline`: write the working folder's `dvc.yaml` for a study as it now is."""

import os
from pathlib import Path

import yaml

from aristotelian.errors import AristotelianError
from aristotelian.storage import write_text
from aristotelian.study.config.load import read_study
from aristotelian.study.config.packaged import WORKFLOW, study_file
from aristotelian.study.dag.graph import Graph
from aristotelian.study.dvc import OWN_NOTE, method_files, pipeline

_FILE = Path("dvc.yaml")


def main(study: str) -> None:
    file = study_file(study)
    if not Path(study).is_file() or WORKFLOW.samefile("."):
        raise AristotelianError(
            "This command is for a study in a folder of your own. In a clone, run `make pipelines`."
        )
    graph = Graph(read_study(file), WORKFLOW)
    text = pipeline(graph, Path(os.path.relpath(file)).as_posix(), ".", note=OWN_NOTE, in_checkout=False)
    if _FILE.exists() and _commands(_FILE.read_bytes()) != _commands(text.encode()):
        raise AristotelianError(
            f"{_FILE} has other stages than those of {study}, which would be lost. Move it away, or edit it by hand."
        )
    write_text(_FILE, text)
    methods = method_files(graph.study)
    print(f"Wrote {_FILE}, which tracks {', '.join([str(file), *methods])}.")


def _commands(content: bytes) -> list[str] | None:
    """List the commands of a pipeline's stages, or give None if it cannot be read as one."""
    try:
        return [stage["cmd"] for stage in yaml.safe_load(content)["stages"].values()]
    except (yaml.YAMLError, LookupError, TypeError, AttributeError):
        return None
