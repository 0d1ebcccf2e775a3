"""`aristotelian verify`: compare a rerun with the committed scores or results, cell by cell, or spot-check them."""

import shlex
from pathlib import Path

from aristotelian.errors import AristotelianError
from aristotelian.study.committed.folder import CommittedScores
from aristotelian.study.config.load import read_study
from aristotelian.study.config.packaged import WORKFLOW, study_file
from aristotelian.study.dag.graph import Graph
from aristotelian.study.dag.raw_data import check_raw_data
from aristotelian.study.dag.score_nodes import all_scores
from aristotelian.study.verify.cells import Differences
from aristotelian.study.verify.reruns import against_results, against_scores

_SHOWN = 10


def main(study: str, against: Path | None, tolerance: float, spot_check: str | None) -> None:
    if spot_check is None:
        _compare_rerun(study, against, tolerance)
    elif against:
        raise AristotelianError("--against is for a rerun. Leave it out of a --spot-check.")
    else:
        _spot_check(study, spot_check)


def _spot_check(study: str, dataset: str) -> None:
    from aristotelian.study.verify.spot_check import spot_check  # Only now, because it imports torch.

    graph = Graph(read_study(study_file(study)), WORKFLOW)
    if dataset in graph.study.episodic.datasets:
        graph.store(dataset)
        check_raw_data(graph, shlex.quote(study))
    spot_check(graph, CommittedScores(graph.study, WORKFLOW), dataset)


def _compare_rerun(study: str, against: Path | None, tolerance: float) -> None:
    if not 0 <= tolerance <= 100:
        raise AristotelianError(f"--tolerance cannot be {tolerance}: it is in points, from 0 to 100.")
    graph = Graph(read_study(study_file(study)), WORKFLOW)
    committed = CommittedScores(graph.study, WORKFLOW)
    all_scores(graph)
    check_raw_data(graph, shlex.quote(study))
    if committed.folder.exists() and not against:
        comparisons, causes = against_scores(graph, committed, shlex.quote(study), tolerance)
    else:
        comparisons, causes = against_results(graph, against, shlex.quote(study), tolerance)
    for name, found in comparisons.items():
        _print_outcome(name, found)
        causes += found.choices
    for cause in dict.fromkeys(causes):
        print(cause)
    if not any(found.cells for found in comparisons.values()):
        print("No cell was compared.")
    elif not causes:
        print("The data, weights, precision and chosen layers are the same.")
    if failed := [name for name, found in comparisons.items() if found.mismatches]:
        raise AristotelianError(f"The rerun differs in {', '.join(failed)}.")


def _print_outcome(name: str, found: Differences) -> None:
    if found.cells:
        verdict = f"{len(found.mismatches)} differ" if found.mismatches else "all agree"
        print(f"  {name}: {found.cells:,} cells, {verdict}; the largest gap is {found.largest:.2f} points")
    else:
        print(f"  {name}: not compared, because {found.skipped}")
    for mismatch in found.mismatches[:_SHOWN]:
        print(f"    {mismatch}")
    if len(found.mismatches) > _SHOWN:
        print(f"    and {len(found.mismatches) - _SHOWN} more")
