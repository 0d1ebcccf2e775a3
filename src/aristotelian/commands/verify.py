"""`aristotelian verify`: a rerun's results against the committed ones, cell by cell."""

import io
import json
import shlex
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from aristotelian.commands.studies import WORKFLOW, study_file
from aristotelian.config import scope
from aristotelian.config.load import read_study
from aristotelian.errors import AristotelianError
from aristotelian.pipeline.graph import Graph, Node
from aristotelian.pipeline.results import is_current, result_files, result_nodes
from aristotelian.protocols.scores import load_origin
from aristotelian.report.cells import compare_tables
from aristotelian.storage import reading

_SHOWN = 10


def main(study: str, against: Path | None, tolerance: float) -> None:
    if not 0 <= tolerance <= 100:
        raise AristotelianError(f"--tolerance cannot be {tolerance}: it is in points, from 0 to 100.")
    graph = Graph(read_study(study_file(study)), WORKFLOW)
    folder = scope.results_folder(graph.study)
    if against and against.resolve() == folder.resolve():
        raise AristotelianError(f"{against} is the rerun's own folder. Give --against a copy of the other results.")
    nodes, files = result_nodes(graph), {}
    for name in nodes:
        if (paths := [Path(path) for path in result_files(graph, name)])[0].suffix == ".csv":
            # A committed file that nothing here has made would only be compared with itself.
            files[name] = paths[0] if is_current(nodes[name], paths) else None
    rerun = {name: path for name, path in files.items() if path}
    if not any(nodes[name].inputs["scores"] for name in rerun):
        raise AristotelianError(
            f"No scores in {folder} come from a run here of the present config and code. Make them first: "
            f"aristotelian run {shlex.quote(study)}"
        )
    print(f"{folder} against {against or 'the last commit'}, within {tolerance:g} points or one scored image:")
    with reading(Path(against or folder, "provenance.json"), "Restore it."):
        provenance = json.loads(_reference(folder, against, "provenance.json"))
        causes = list(dict.fromkeys(_conditions(graph, [nodes[name] for name in rerun], provenance)))
    failed = []
    for name, path in rerun.items():
        with reading(Path(against or folder, path.name), "Restore it."):
            tables = (path.read_bytes(), _reference(folder, against, path.name))
            ours, theirs = (pd.read_csv(io.BytesIO(table), dtype=str, keep_default_na=False) for table in tables)
            found = compare_tables(name, ours, theirs, tolerance)
        verdict = f"{len(found.faults)} differ" if found.faults else "all agree"
        print(f"  {path.name}: {found.cells:,} cells, {verdict}; the largest gap is {found.largest:.2f} points")
        print(*(f"    {fault}\n" for fault in found.faults[:_SHOWN]), sep="", end="")
        if len(found.faults) > _SHOWN:
            print(f"    and {len(found.faults) - _SHOWN} more")
        causes += [cause for cause in found.choices if cause not in causes]
        failed += [path.name] * bool(found.faults)
    if skipped := [f"{name}.csv" for name in files if name not in rerun]:
        print(f"Not rerun here, or edited since, so not compared: {', '.join(skipped)}")
    print(*causes or ["The data, weights, precision and chosen layers are the same."], sep="\n")
    if failed:
        raise AristotelianError(f"The rerun differs in {', '.join(failed)}.")


def _reference(folder: Path, against: Path | None, name: str) -> bytes:
    if against:
        return (against / name).read_bytes()
    shown = subprocess.run(["git", "show", f"HEAD:./{name}"], cwd=folder, capture_output=True)
    if shown.returncode:
        raise AristotelianError(
            f"git has no committed {folder / name} to compare with. Give --against a folder of results."
        )
    return shown.stdout


def _conditions(graph: Graph, nodes: list[Node], provenance: dict[str, Any]) -> Iterator[str]:
    """How the features behind the rerun differ from those that `provenance` describes."""
    for path in dict.fromkeys(path for node in nodes for path in node.inputs["scores"]):
        origin, backbone = load_origin(Path(path)), graph.nodes[path].place["backbone"]
        for file, checksum in origin["data"].items():
            if checksum not in (theirs := provenance["data_sha256"].get(file, [])):
                yield f"Another copy of the data: {file} has SHA-256 {checksum} here, and had {_either(theirs)}."
        for field in ("precision", "revision"):
            if origin[field] not in (theirs := provenance["backbones"].get(backbone, {}).get(field, [])):
                yield f"Another {field}: {backbone} is {origin[field]} here, and was {_either(theirs)}."


def _either(values: list[str]) -> str:
    return " or ".join(values) or "none"
