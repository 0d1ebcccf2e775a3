"""`aristotelian save`: copy the scores that a run has made into `scores/<name>/`, for git to keep."""

import shlex
import shutil
from collections.abc import Sequence

from aristotelian.errors import AristotelianError, unknown
from aristotelian.report.provenance import current_commit
from aristotelian.study.committed.folder import CommittedScores
from aristotelian.study.committed.saving import save_entry
from aristotelian.study.config.load import read_study
from aristotelian.study.config.packaged import WORKFLOW, study_file
from aristotelian.study.dag import pieces
from aristotelian.study.dag.graph import Graph
from aristotelian.study.dag.raw_data import check_raw_data


def main(study: str, names: Sequence[str]) -> None:
    graph = Graph(read_study(study_file(study)), WORKFLOW)
    named, done = pieces.pieces(graph), pieces.finished(graph)
    check_raw_data(graph, shlex.quote(study))
    for name in names:
        if name not in named:
            raise unknown("piece", name, named)
    ready = {name: entries for name in names or named if (entries := [each for each in named[name] if each in done])}
    if not ready or len(ready) < len(set(names)):
        absent = [name for name in names if name not in ready]
        raise AristotelianError(
            f"This folder has no scores of {', '.join(absent) or graph.study.name} from the current config and code. "
            f"Make them first: {shlex.join(['aristotelian', 'run', study, *absent])}"
        )
    committed, commit = CommittedScores(graph.study, WORKFLOW), current_commit()
    if committed.folder != committed.own:  # A local folder hides the packaged one, so start from a copy of that.
        shutil.copytree(committed.folder, committed.own)
    for name, entries in ready.items():
        changed = sum(save_entry(done[each], committed.own / each.path, graph, each, commit) for each in entries)
        print(f"{name}: " + (f"saved {changed} of its {len(named[name])} files" if changed else "unchanged"))
    committed = CommittedScores(graph.study, WORKFLOW)
    if lacking := [name for name, entries in named.items() if any(map(committed.problem, entries))]:
        print(f"{committed.own}/ is missing these pieces, or has them for other settings: {', '.join(lacking)}")
    else:
        print(f"{committed.own}/ is complete. To draw its results: aristotelian report {shlex.quote(study)}")
