"""Find the graph's nodes for a study's results. A result's name holds no key, so a stamp beside it records one."""

from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any

from aristotelian.errors import AristotelianError
from aristotelian.report.catalog import family_figure, files_of, results_for
from aristotelian.report.sources import committed_cells, published_tables
from aristotelian.storage import Format, content_digest, file_digest
from aristotelian.study.committed.entries import entries_of, node_of
from aristotelian.study.dag.code import RENDERING, Code
from aristotelian.study.dag.graph import Graph
from aristotelian.study.dag.node import KEY_LENGTH, Node, paths_of
from aristotelian.study.dag.raw_data import recorded_checksums

STAMP = Format("stamp", 1)


def result_nodes(graph: Graph) -> dict[str, Node]:
    """Add a node for each result that the study has scores for. A node's path is that of its stamp."""
    study = graph.study
    # Rendering is cheap, so the key covers every setting that could change a number or a caption.
    identity = {"study": study.model_dump(exclude={"device", "parts", "results"})}
    code: dict[Code, str] = {RENDERING: graph.fingerprint(RENDERING)}
    nodes: dict[str, Node] = {}
    scores = cache(partial(node_of, graph))
    for name, result in results_for(study).items():
        if not (pairs := result.pairs(study)):
            continue
        entries = [entry for each in pairs if result.reads_scores for entry in entries_of(study, *each)]
        read = [(each, scores(each)) for each in entries if result.every_seed or each.seed in (None, *study.seeds[:1])]
        others = dict(nodes) if result.kind == "page" else {}
        published, committed = published_tables(graph.basedir, result), committed_cells(graph.basedir, study, name)
        upstream = [*map(file_digest, (*published, *committed)), *(node.key for _, node in read)]
        upstream += [node.key for node in others.values()]
        key = content_digest(identity | {"name": name, "upstream": upstream, "code": code})[:KEY_LENGTH]
        inputs = {
            "scores": [node.path for _, node in read],
            "results": [path for other in others for path in result_files(graph, other)],
            "published": list(map(str, published)),
            "committed": list(map(str, committed)),
        }
        # Plain tuples, which a job unpickles without importing the graph.
        described = [(each.experiment, each.method, each.seed, *each.pair) for each, _ in read]
        settings = {"name": name, "study": study, "pairs": described}
        stamp = _stamp_path(graph, name).as_posix()
        nodes[name] = Node(result.kind, {"result": name}, stamp, key, inputs, settings, code=code)
        graph.nodes |= dict.fromkeys([stamp, *result_files(graph, name)], nodes[name])
    return nodes


def result_files(graph: Graph, name: str) -> list[str]:
    return [path.as_posix() for path in files_of(graph.study, name)]


def write_stamp(path: Path, key: str, files: Sequence[Path], inputs: Sequence[Path]) -> None:
    """Record the key that `files` were rendered under, and their checksums, their inputs' and the raw data's."""
    scores = [each for each in inputs if each.suffix == ".parquet"]
    data = {name: checksum for each in scores for name, checksum in recorded_checksums(each).items()}
    STAMP.save_json(path, {"key": key, "files": _digests(files), "inputs": _digests(inputs), "data": data})


def is_current(graph: Graph, node: Node) -> bool:
    """Say whether a result was rendered here under its key, and neither it nor its inputs have changed since."""
    stamp, files = _stamp(Path(node.path)), result_files(graph, node.wildcards["result"])
    inputs = paths_of({name: node.inputs[name] for name in ("scores", "results")})
    return stamp.get("key") == node.key and (stamp["files"], stamp["inputs"]) == (_digests(files), _digests(inputs))


def clear_leftovers(graph: Graph) -> list[str]:
    """Delete the results that an earlier config made and this one has no scores for, and say so in messages.

    A file that does not match its stamp may have been edited by hand, so it is reported and kept.
    """
    notices = []
    earlier = {path.stem: family_figure(path.stem) for path in _stamp_path(graph, "").parent.glob("*.json")}
    for name, result in (earlier | results_for(graph.study)).items():
        files = [] if not result or result.pairs(graph.study) else [Path(path) for path in result_files(graph, name)]
        for file in filter(Path.exists, files):
            if _stamp(_stamp_path(graph, name)).get("files", {}).get(file.name) == file_digest(file):
                file.unlink()
                notices.append(f"Removed {file}, which the study no longer has.")
            else:
                notices.append(f"{file} is not a result of the current config. Delete it if you no longer need it.")
    return notices


def _digests(paths: Sequence[str | Path]) -> dict[str, str]:
    return {path.name: file_digest(path) for path in map(Path, paths) if path.exists()}


def _stamp_path(graph: Graph, name: str) -> Path:
    return Path(graph.workdir, "stamps", f"{name}.json")


def _stamp(path: Path) -> dict[str, Any]:
    try:
        return STAMP.load_json(path)
    except AristotelianError:
        return {}  # A missing or damaged stamp matches no file.
