"""Compare what was rerun in this folder with the committed scores or results, and look for causes of a difference."""

import io
import json
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from aristotelian.errors import AristotelianError
from aristotelian.protocols.scores import load_origin
from aristotelian.storage import reading
from aristotelian.study.committed.folder import CommittedScores
from aristotelian.study.config import scope
from aristotelian.study.dag.graph import Graph
from aristotelian.study.dag.pieces import finished, pieces
from aristotelian.study.dag.result_nodes import is_current, result_files, result_nodes
from aristotelian.study.verify.cells import Differences, compare_tables
from aristotelian.study.verify.score_files import compare_scores, same_images

_BACKBONE_FIELDS = ("precision", "revision")
_OTHER_IMAGES = "The runs used different images of {}, so its accuracies may differ by their confidence intervals."

# The comparison of each file, by its name, and the differences between the runs that may explain them.
Findings = tuple[dict[str, Differences], list[str]]


def against_scores(graph: Graph, committed: CommittedScores, study: str, tolerance: float) -> Findings:
    """Compare each file of scores computed here with the committed one. `study` is the command's argument."""
    if not (done := finished(graph)):
        raise AristotelianError(
            "This folder has no scores from the current config and code. Make them first, for all pieces or for one: "
            f"aristotelian run {study} {next(iter(pieces(graph)))}"
        )
    print(f"Comparing this folder's scores with {committed.folder}, {_allowance(tolerance)}.")
    if skipped := [name for name, entries in pieces(graph).items() if done.keys().isdisjoint(entries)]:
        print(f"Not rerun here, so not compared: {', '.join(skipped)}")
    comparisons, causes = {}, list[str]()
    for entry, ours in done.items():
        name, theirs = entry.path.with_suffix("").as_posix(), committed.path(entry)
        if problem := committed.problem(entry, any_precision=True):
            comparisons[name] = Differences(mismatches=[problem], skipped="its committed scores cannot be used")
            continue
        comparisons[name], reference = compare_scores(entry, ours, theirs, tolerance), load_origin(theirs)
        checksums = {file: [checksum] for file, checksum in reference["data"].items()}
        recorded = {field: [reference[field]] for field in _BACKBONE_FIELDS}
        causes += _conditions(load_origin(ours), entry.pair.backbone, checksums, recorded)
        if not same_images(ours, theirs):
            causes.append(_OTHER_IMAGES.format(entry.pair.dataset))
    return comparisons, causes


def against_results(graph: Graph, against: Path | None, study: str, tolerance: float) -> Findings:
    """Compare each CSV result made here with the one in the folder `against`, or else in the last commit."""
    folder = scope.results_folder(graph.study)
    if against and against.resolve() == folder.resolve():
        raise AristotelianError(f"{against} is the rerun's own folder. Give --against a copy of the other results.")
    nodes, files = result_nodes(graph), {}
    for name in nodes:
        if (paths := [Path(path) for path in result_files(graph, name)])[0].suffix == ".csv":
            # A committed file that nothing here has made would only be compared with itself.
            files[name] = paths[0] if is_current(graph, nodes[name]) else None
    rerun = {name: path for name, path in files.items() if path}
    if not (scores := dict.fromkeys(path for name in rerun for path in nodes[name].inputs["scores"])):
        raise AristotelianError(
            f"No scores in {folder} were computed here with the current config and code. Make them first: "
            f"aristotelian run {study}"
        )
    print(f"Comparing {folder} with {against or 'the last commit'}, {_allowance(tolerance)}.")
    if skipped := [f"{name}.csv" for name in files if name not in rerun]:
        print(f"Not rerun here, or edited since, so not compared: {', '.join(skipped)}")
    comparisons, causes, other_images = {}, list[str](), set()
    with reading(Path(against or folder, "provenance.json"), "Restore it."):
        provenance = json.loads(_reference(folder, against, "provenance.json"))
        for score in scores:
            origin, place, checksums = load_origin(Path(score)), graph.nodes[score].wildcards, provenance["data_sha256"]
            recorded = provenance["backbones"].get(place["backbone"], {})
            causes += _conditions(origin, place["backbone"], checksums, recorded)
            if any(checksum not in checksums.get(file, []) for file, checksum in origin["data"].items()):
                other_images.add(place["dataset"])
                causes.append(_OTHER_IMAGES.format(place["dataset"]))
    for name, path in rerun.items():
        with reading(Path(against or folder, path.name), "Restore it."):
            tables = (path.read_bytes(), _reference(folder, against, path.name))
            ours, theirs = (pd.read_csv(io.BytesIO(table), dtype=str, keep_default_na=False) for table in tables)
            comparisons[path.name] = compare_tables(name, ours, theirs, tolerance, other_images)
    return comparisons, causes


def _allowance(tolerance: float) -> str:
    return f"to within {tolerance:g} points or one scored image" if tolerance else "for equality"


def _reference(folder: Path, against: Path | None, name: str) -> bytes:
    if against:
        return (against / name).read_bytes()
    shown = subprocess.run(["git", "show", f"HEAD:./{name}"], cwd=folder, capture_output=True)
    if shown.returncode:
        raise AristotelianError(
            f"git has no committed {folder / name} to compare with. Give --against a folder of results."
        )
    return shown.stdout


def _conditions(
    origin: dict[str, Any], backbone: str, checksums: dict[str, list[str]], recorded: dict[str, list[str]]
) -> Iterator[str]:
    """Describe how the rerun's data, weights and precision differ from the reference run's.

    `origin` is the rerun's. `checksums` and `recorded` are the reference run's data and backbone settings.
    """
    for file, checksum in origin["data"].items():
        if checksum not in (theirs := checksums.get(file, [])):
            yield f"Another copy of the data: {file} has SHA-256 {checksum} here, and had {_either(theirs)}."
    for field in _BACKBONE_FIELDS:
        if origin[field] not in (theirs := recorded.get(field, [])):
            yield f"Another {field}: {backbone} is {origin[field]} here, and was {_either(theirs)}."


def _either(values: list[str]) -> str:
    return " or ".join(values) or "none"
