"""`aristotelian report`: redraw a study's results from its committed scores, with no data, weights or network."""

import shlex
from pathlib import Path

from aristotelian.errors import AristotelianError
from aristotelian.progress import progress
from aristotelian.report.catalog import files_of, results_for
from aristotelian.report.render import write_result
from aristotelian.report.sources import committed_cells, published_table
from aristotelian.study.committed.entries import all_entries, entries_of, piece_of
from aristotelian.study.committed.folder import CommittedScores
from aristotelian.study.config import scope
from aristotelian.study.config.load import read_study
from aristotelian.study.config.packaged import WORKFLOW, study_file
from aristotelian.study.jobs.lock import hold


def main(study: str) -> None:
    settings = read_study(study_file(study))
    committed = CommittedScores(settings, WORKFLOW)
    _check(committed, shlex.quote(study))
    results = {name: result for name, result in results_for(settings).items() if result.pairs(settings)}
    drawn: list[Path] = []
    with hold(settings.name):
        for name, result in progress(results.items(), "Drawing", unit=" results"):
            pairs = result.pairs(settings) if result.reads_scores else []
            entries = [entry for role, pair in pairs for entry in entries_of(settings, role, pair)]
            write_result(
                outputs := files_of(settings, name),
                published_table(WORKFLOW, result),
                [committed.path(entry) for entry in entries],
                drawn if result.kind == "page" else [],
                committed_cells(WORKFLOW, settings, name),
                name=name,
                module=f"aristotelian.report.{result.module}",
                study=settings,
                pairs=[(entry.role, entry.pair) for entry in entries],
            )
            drawn += outputs
    print(f"Drew {len(drawn)} files from {committed.folder}/. Start with {scope.results_folder(settings)}/report.html")


def _check(committed: CommittedScores, study: str) -> None:
    """Raise an error unless all committed scores exist and match the study. `study` is the command's argument."""
    if not committed.folder.exists():
        raise AristotelianError(
            f"The study {committed.study.name} has no committed scores in {committed.folder}/. To make them:\n"
            f"  aristotelian run {study} scores\n  aristotelian save {study}"
        )
    if problems := {entry: problem for entry in all_entries(committed.study) if (problem := committed.problem(entry))}:
        pieces = dict.fromkeys(piece_of(committed.study, entry.role, entry.pair.dataset) for entry in problems)
        raise AristotelianError(
            "\n  ".join(
                ["Nothing was drawn, since some scores are missing or do not match the study:", *problems.values()]
            )
            + f"\nTo make them:\n  aristotelian run {study} {' '.join(pieces)}\n  aristotelian save {study}"
        )
