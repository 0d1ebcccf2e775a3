"""The graph's nodes for a study's results. A result's name holds no key, so a stamp file records it instead."""

import os
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from aristotelian.errors import AristotelianError
from aristotelian.report.catalog import family_figure, files_of, results_for
from aristotelian.report.sources import committed_cells, cross_domain_table, published_table
from aristotelian.storage import Format, content_digest, file_digest, write_text
from aristotelian.study.dag.code import KEY_LENGTH, Code
from aristotelian.study.dag.graph import Graph, Node
from aristotelian.study.dag.raw_data import recorded_checksums
from aristotelian.study.dag.score_nodes import scores_of

STAMP = Format("stamp", 1)

RENDER = "aristotelian.report.render"


def result_nodes(graph: Graph) -> dict[str, Node]:
    """Build a node for each result that the study has scores for. A node's path is that of its stamp."""
    study = graph.study
    # Rendering is cheap, so the key covers every setting that could change a number or a caption.
    identity = {"study": study.model_dump(exclude={"device", "parts", "results"})}
    nodes: dict[str, Node] = {}
    for name, result in results_for(study).items():
        if not (pairs := result.pairs(study)):
            continue
        read = [(each, node) for each in pairs if result.reads_scores for node in scores_of(graph, *each)]
        pairs, scores = [each for each, _ in read], [node for _, node in read]
        others = dict(nodes) if result.kind == "page" else {}
        module = f"aristotelian.report.{result.module}"
        code: dict[Code, str] = {each: graph.fingerprint(each) for each in (RENDER, module)}
        published, committed = published_table(graph.basedir, result), committed_cells(graph.basedir, study, name)
        upstream = [*map(file_digest, (published, *committed)), *(node.key for node in (*scores, *others.values()))]
        upstream += [file_digest(cross_domain_table(published))] if result.cross_domain else []
        key = content_digest(identity | {"upstream": upstream, "code": list(code.values())})[:KEY_LENGTH]
        inputs: dict[str, str | list[str]] = {
            "published": str(published),
            "scores": [node.path for node in scores],
            "committed": [str(path) for path in committed],
            "results": [path for other in others for path in result_files(graph, other)],
        }
        settings = {"name": name, "module": module, "study": study, "pairs": pairs}
        nodes[name] = Node("result", {"result": name}, str(_stamp_path(graph, name)), key, inputs, settings, code)
    return nodes


def result_files(graph: Graph, name: str) -> list[str]:
    return [path.as_posix() for path in files_of(graph.study, name)]


def write_stamp(node: Node, files: Sequence[Path]) -> None:
    """Record the key that `files` were rendered under, their checksums, and those of the raw data behind them."""
    path, data = Path(node.path), dict[str, str]()
    stamps = {path.with_stem(Path(result).stem) for result in node.inputs["results"]}
    for source in (*map(Path, node.inputs["scores"]), *stamps):
        data |= recorded_checksums(source)
    STAMP.save_json(path, {"key": node.key, "files": {file.name: file_digest(file) for file in files}, "data": data})


def clear_leftovers(graph: Graph) -> list[str]:
    """Delete results that an earlier config made and this one has no scores for. Returns messages for the user.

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


def is_current(node: Node, files: Sequence[Path]) -> bool:
    """Say whether `files` were rendered here under the node's key, and have not changed since."""
    digests = {file.name: file_digest(file) for file in files if file.exists()}
    stamp = _stamp(Path(node.path))
    return stamp.get("key") == node.key and stamp.get("files") == digests


def staleness_marker(node: Node, files: Sequence[Path]) -> str | None:
    """Force Snakemake to render stale `files` again, by writing a newer file for the rule to take as an input.

    Returns that file's path, or None if `files` are current.
    """
    if is_current(node, files):
        return None
    # Snakemake caches a folder's listing, and would miss a marker added later. So each marker has its own folder.
    marker = Path(node.path).with_suffix("") / "stale"
    # Snakemake overlooks a newer input whose content it has seen before.
    write_text(marker, str(time.time_ns()))
    newest = max((file.stat().st_mtime for file in files if file.exists()), default=0)
    if marker.stat().st_mtime <= newest:
        os.utime(marker, (newest + 0.01, newest + 0.01))
    return str(marker)


def _stamp_path(graph: Graph, name: str) -> Path:
    return Path(graph.workdir, "stamps", f"{name}.json")


def _stamp(path: Path) -> dict[str, Any]:
    try:
        return STAMP.load_json(path)
    except AristotelianError:
        return {}  # A missing or damaged stamp matches no file.
