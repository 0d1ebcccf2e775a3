"""`aristotelian report`: redraw a study's results from its committed scores, with no data, weights or network."""

import shlex
from pathlib import Path
from typing import Any

from aristotelian.errors import AristotelianError
from aristotelian.progress import progress
from aristotelian.report.catalog import files_of
from aristotelian.report.render import write_result
from aristotelian.study.committed.entries import Entry, all_entries, piece_of
from aristotelian.study.committed.folder import CommittedScores
from aristotelian.study.committed.own_inputs import outdated_entries
from aristotelian.study.config import scope
from aristotelian.study.config.load import read_study
from aristotelian.study.config.packaged import WORKFLOW, study_file
from aristotelian.study.dag.graph import Graph
from aristotelian.study.dag.result_nodes import result_nodes
from aristotelian.study.jobs.lock import hold


def main(study: str) -> None:
    settings = read_study(study_file(study))
    committed = CommittedScores(settings, WORKFLOW)
    _check(committed, shlex.quote(study))
    nodes = result_nodes(Graph(settings, WORKFLOW, outline=True))
    with hold(settings.name):
        for name, node in progress(nodes.items(), "Drawing", unit=" results"):
            inputs: dict[str, Any] = {kind: list(map(Path, paths)) for kind, paths in node.inputs.items()}
            inputs["scores"] = [
                committed.path(Entry(experiment, scope.Pair(*pair), method, seed))
                for experiment, method, seed, *pair in node.settings["pairs"]
            ]
            write_result(files_of(settings, name), **inputs, **node.settings)
    folder = scope.results_folder(settings)
    print(f"Drew {len(nodes)} results from {committed.folder}/. Start with {folder}/report.html")


def _check(committed: CommittedScores, study: str) -> None:
    """Raise an error unless all committed scores exist and match the study. `study` is the command's argument."""
    if not committed.folder.exists():
        raise AristotelianError(
            f"The study {committed.study.name} has no committed scores in {committed.folder}/. To make them:\n"
            f"  aristotelian run {study} scores\n  aristotelian save {study}"
        )
    problems = {entry: problem for entry in all_entries(committed.study) if (problem := committed.problem(entry))}
    if problems := problems or outdated_entries(committed, WORKFLOW):
        pieces = dict.fromkeys(piece_of(committed.study, entry.experiment, entry.pair.dataset) for entry in problems)
        raise AristotelianError(
            "\n  ".join(
                ["Nothing was drawn, since some scores are missing or do not match the study:", *problems.values()]
            )
            + f"\nTo make them:\n  aristotelian run {study} {' '.join(pieces)}\n  aristotelian save {study}"
        )
