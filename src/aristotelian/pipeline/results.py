"""Results have fixed names, so a stamp among the intermediates says which key each was rendered from."""

import os
import time
from collections.abc import Sequence
from pathlib import Path

from aristotelian.config import scope
from aristotelian.errors import AristotelianError
from aristotelian.pipeline.graph import Graph, Node
from aristotelian.pipeline.keys import KEY_LENGTH
from aristotelian.report.catalog import RESULTS
from aristotelian.storage import Format, content_digest, file_digest, write_text

STAMP = Format("stamp", 1)

_RENDER = "aristotelian.report.render"
_PUBLISHED = "data/published/few_shot.csv"


def result_nodes(graph: Graph) -> dict[str, Node]:
    """The results that the study has scores for, by name. A node's path is its stamp's."""
    study = graph.study
    published = graph.basedir / _PUBLISHED
    # Rendering is cheap, so every setting counts that can change a number or a caption.
    identity = {
        "study": study.model_dump(exclude={"device", "parts", "results"}),
        "published": published.read_text(encoding="utf-8"),
    }
    nodes = {}
    for name, result in RESULTS.items():
        if not (pairs := result.pairs(study)):
            continue
        scores = [graph.scores(*pair, result.role) for pair in pairs]
        code = {module: graph.source_digest(module) for module in (_RENDER, result.module)}
        key = content_digest(identity | {"scores": [node.key for node in scores], "code": code})[:KEY_LENGTH]
        inputs: dict[str, str | list[str]] = {
            "scores": [node.path for node in scores],
            "published": str(published),
        }
        settings = {
            "name": name,
            "module": result.module,
            "role": result.role,
            "study": study,
            "pairs": pairs,
        }
        nodes[name] = Node(f"{graph.workdir}/stamps/{name}.json", key, inputs, settings, code)
    return nodes


def result_files(graph: Graph, name: str) -> list[str]:
    folder = Path(scope.results_folder(graph.study))
    return [(folder / f"{name}.{suffix}").as_posix() for suffix in RESULTS[name].suffixes]


def write_stamp(path: Path, key: str, files: Sequence[Path]) -> None:
    STAMP.save_json(path, {"key": key, "files": {file.name: file_digest(file) for file in files}})


def staleness_marker(node: Node, files: Sequence[Path]) -> str | None:
    """None if the stamp vouches for `files`. Otherwise a new file that, as an input, makes Snakemake rerun."""
    present = [file for file in files if file.exists()]
    expected = {"key": node.key, "files": {file.name: file_digest(file) for file in present}}
    try:
        if STAMP.load_json(Path(node.path)) == expected:
            return None
    except AristotelianError:
        pass  # A missing or damaged stamp vouches for nothing.
    marker = Path(node.path).with_suffix(".stale")
    # Snakemake overlooks a newer input whose content it has seen before.
    write_text(marker, str(time.time_ns()))
    newest = max((file.stat().st_mtime for file in present), default=0)
    if marker.stat().st_mtime <= newest:
        os.utime(marker, (newest + 0.01, newest + 0.01))
    return str(marker)
