"""The files that each of the workflow's targets stands for."""

from collections.abc import Sequence
from pathlib import Path

from aristotelian.errors import AristotelianError, unknown
from aristotelian.study.dag.graph import Graph
from aristotelian.study.dag.pieces import check_committed_choices, from_committed_choices, node_of, pieces
from aristotelian.study.dag.result_nodes import is_current, result_files, result_nodes
from aristotelian.study.dag.score_nodes import all_scores


def stage_files(graph: Graph) -> dict[str, list[str]]:
    """List the files of the targets `download`, `features` and `scores`."""
    scores = [node.path for node in all_scores(graph)]
    nodes = graph.nodes.values()
    raw = sorted({path for node in nodes for path in node.inputs.get("raw", [])})
    return {
        "download": [node.path for node in nodes if node.step == "weights"] + raw,
        "features": [node.path for node in nodes if node.step in ("plan", "features", "sd")],
        "scores": scores,
    }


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


def files_behind(graph: Graph, targets: Sequence[str]) -> list[str]:
    """List the downloads, features or scores that `targets` need. With no targets, list those of every result."""
    known = stage_files(graph)
    known["report"] = known["scores"]
    for name, node in result_nodes(graph).items():
        needed = known["scores"] if node.inputs["results"] else list(node.inputs["scores"])
        known |= dict.fromkeys(result_files(graph, name), needed)
    files = []
    for target in targets or ["report"]:
        path = Path(target).as_posix()
        if path not in known and path not in graph.nodes and path not in known["download"]:
            raise unknown("target", target, [*known, *pieces(graph)])
        files += known.get(path, [path])
    return files


def stale_results(graph: Graph, targets: Sequence[str]) -> list[str]:
    """Name the results among `targets` that are missing or out of date. The page needs all the others."""
    wanted = {Path(target).as_posix() for target in targets or ["report"]}
    nodes = result_nodes(graph)
    named = [name for name in nodes if wanted.intersection(["report", *result_files(graph, name)])]
    if any(nodes[name].inputs["results"] for name in named):
        named = list(nodes)
    return [name for name in named if not is_current(nodes[name], [Path(path) for path in result_files(graph, name)])]


def are_done(graph: Graph, targets: Sequence[str]) -> bool:
    """Say whether `targets` are all of our own kinds, and are up to date along with the scores behind them."""
    try:
        return all(Path(path).exists() for path in files_behind(graph, targets)) and not stale_results(graph, targets)
    except AristotelianError:
        return False  # Snakemake may know the target.
