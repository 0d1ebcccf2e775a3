"""List the files that each of the workflow's targets stands for."""

from collections.abc import Sequence
from pathlib import Path

from aristotelian.errors import AristotelianError, unknown
from aristotelian.study.committed.entries import node_of
from aristotelian.study.dag.graph import Graph
from aristotelian.study.dag.pieces import check_committed_choices, from_committed_choices, pieces
from aristotelian.study.dag.result_nodes import result_files, result_nodes
from aristotelian.study.dag.score_nodes import all_scores
from aristotelian.study.dag.status import Status

TARGETS = ("download", "features", "scores", "report")


def target_files(status: Status, target: str) -> list[str]:
    """List the files of one of `TARGETS`."""
    graph = status.graph
    if target == "report":
        return [path for name in result_nodes(graph) for path in result_files(graph, name)]
    scores = [node.path for node in all_scores(graph)]
    if target == "scores":
        return scores
    if target == "download":
        return [path for path, node in graph.nodes.items() if node.rule in ("weights", "raw_file")]
    sets = {node.key: node for node in graph.nodes.values() if node.rule == "extract"}.values()
    plans = [path for path, node in graph.nodes.items() if node.rule in ("sampling_plan", "given")]
    return plans + [path for part in sets for path in status.feature_set(part, status.needs_sd(part))]


def files_behind(status: Status, targets: Sequence[str]) -> list[str]:
    """List the files that `targets` name or stand for. With no targets, list every result."""
    result_nodes(status.graph)
    files = []
    for target in targets or ["report"]:
        path = Path(target).as_posix()
        if path not in TARGETS and path not in status.graph.nodes:
            raise unknown("target", target, [*TARGETS, *target_files(status, "report"), *pieces(status.graph)])
        files += target_files(status, path) if path in TARGETS else [path]
    return files


def with_pieces_expanded(graph: Graph, targets: Sequence[str], committed_choices: bool) -> list[str]:
    """Replace each piece's name in `targets`, such as `fc100/sweep`, with the paths of its scores."""
    named = pieces(graph)
    for target in targets:
        if target not in named and Path(target).name in ("sweep", "all_way", "episodic") and "/" in target:
            raise unknown("piece", target, named)
    if committed_choices:
        if not targets or any(target not in named for target in targets):
            raise AristotelianError(f"--committed-choices applies only to pieces. Name any of: {', '.join(named)}.")
        check_committed_choices(graph, [entry for target in targets for entry in named[target]])
        graph = from_committed_choices(graph)
    files = {name: [node_of(graph, entry).path for entry in named[name]] for name in targets if name in named}
    return list(dict.fromkeys(path for target in targets for path in files.get(target, [target])))
