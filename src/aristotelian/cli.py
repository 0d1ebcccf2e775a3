"""The `aristotelian` command."""

import argparse
import sys
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

from aristotelian.errors import AristotelianError, unknown

_PACKAGE = Path(__file__).parent
# A wheel carries the workflow inside the package. An editable install has only the checkout's.
_WORKFLOW = _PACKAGE / "_workflow" if (_PACKAGE / "_workflow").exists() else _PACKAGE.parents[1]


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="aristotelian", description="Aristotelian Manifolds, as a workflow.")
    parser.add_argument("--version", action="version", version=version("aristotelian-manifolds"))
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    summary = "Estimate the downloads, forward passes, disk and time that a study still needs in this folder."
    plan = commands.add_parser("plan", help=summary, description=summary)
    plan.add_argument("study", metavar="STUDY", help=f"a config file, or one of: {', '.join(_packaged_studies())}")
    plan.set_defaults(command=_plan)
    options = parser.parse_args(arguments)
    try:
        options.command(options)
    except AristotelianError as error:
        sys.exit(f"Stopped: {error}")


def _plan(options: argparse.Namespace) -> None:
    # Imported here, so that `--help` answers at once.
    from aristotelian.config.load import read_study
    from aristotelian.pipeline.forecast import forecast, missing
    from aristotelian.pipeline.graph import Graph
    from aristotelian.pipeline.preflight import check_disk, describe

    graph = Graph(read_study(_study_file(options.study)), _WORKFLOW)
    left = forecast(graph, missing(graph, [node.path for node in graph.all_scores()]))
    print(describe(graph.study, left))
    check_disk(left)


def _packaged_studies() -> dict[str, Path]:
    return {"paper": _WORKFLOW / "config.yaml"} | {path.stem: path for path in sorted(_WORKFLOW.glob("studies/*.yaml"))}


def _study_file(study: str) -> Path:
    if Path(study).is_file():
        return Path(study)
    if study not in (packaged := _packaged_studies()):
        raise unknown("file or study", study, packaged)
    return packaged[study]
