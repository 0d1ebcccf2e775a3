"""Check that a study's stored files were made from the raw data that is here now.

A key cannot hold the content of a download, since the DAG is built before anything is downloaded, and a clone that
has pulled the features never downloads at all. So each stored file records the checksums of its raw files.
"""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from aristotelian.datasets.download.mirror import configured_mirror
from aristotelian.digests import remembered_digests
from aristotelian.errors import AristotelianError
from aristotelian.features.parts import manifest_of
from aristotelian.storage import read_details
from aristotelian.study.dag.graph import Graph
from aristotelian.study.dag.node import Node

_RAW = Path("data/raw")


class Conflict(NamedTuple):
    """The file `stored` was made from another version of the raw file `name`. `source` describes the present one."""

    name: str
    source: str
    stored: Path


def check_raw_data(graph: Graph, study: str) -> None:
    """Stop if a stored file was made from another version of a raw file. `study` is as the user would type it."""
    for name, source, stored in conflicts(graph):
        raise AristotelianError(
            f"{stored} was made from other bytes of {_RAW / name} than {source}, so the study's results are not those "
            "of a fresh run. Restore the earlier file. Or, to go on with the new one, delete all that was made from "
            f"the earlier: aristotelian prune {study}"
        )


def conflicts(graph: Graph) -> Iterator[Conflict]:
    """Compare each stored file with the raw file, or failing that with the mirror's or the newest stored file."""
    wanted = {node.settings["name"] for node in graph.nodes.values() if node.rule == "raw_file"}
    paths = [path for node in graph.nodes.values() if node.rule != "raw_file" for path in _records_of(node)]
    paths += Path(graph.workdir).glob("stamps/*.json")
    expected: dict[str, tuple[str, str]] = {}
    for path in sorted(filter(Path.exists, set(paths) if wanted else ()), key=_newest_first):
        for name, checksum in recorded_checksums(path).items():
            if name in wanted:
                if name not in expected:
                    expected[name] = _present(name) or (checksum, f"{path} was")
                if checksum != expected[name][0]:
                    yield Conflict(name, expected[name][1], path)


def made_from_other_data(graph: Graph) -> set[Path]:
    """List what must be deleted to end the conflicts: those files, and all that the study has derived from them."""
    if not (stale := {conflict.stored for conflict in conflicts(graph)}):
        return set()
    # The first release's plans record no checksums. Plans are cheap, so all of an affected dataset's are drawn again.
    nodes = [node for node in graph.nodes.values() if stale.intersection(_records_of(node))]
    datasets = {node.wildcards.get("dataset") for node in nodes}
    nodes += [
        node for node in graph.nodes.values() if node.rule == "sampling_plan" and node.wildcards["dataset"] in datasets
    ]
    found = {Path(node.path).parent if node.rule in ("image_store", "extract") else Path(node.path) for node in nodes}
    found.add(Path(graph.workdir, "stamps"))
    return set(filter(Path.exists, found))


def recorded_checksums(path: Path) -> dict[str, str]:
    """Give the SHA-256 of each raw file behind a stored file. Damage is reported by whichever job reads that file."""
    details: dict[str, Any] = {}
    with suppress(AristotelianError):
        details = read_details(path)
    return details.get("checksums") or details.get("origin", details).get("data", {})


def _records_of(node: Node) -> list[Path]:
    """List the files that record the checksums behind a node. For a part, they are those of its whole feature set."""
    path = Path(node.path)
    if node.rule != "extract":
        return [path]
    return [path.with_name("origin.json"), *map(manifest_of, path.parent.glob("part*of*"))]


def _present(name: str) -> tuple[str, str] | None:
    """Give the checksum of what a run would read now, and say where that is. No network is used."""
    if (_RAW / name).is_file():
        return remembered_digests(_RAW, [name])[name], "it has now"
    mirror = configured_mirror()
    if mirror and not mirror.is_url and (listed := mirror.listed_checksum(name)):
        return listed, f"the mirror's {mirror.address(name)} has"
    return None


def _newest_first(path: Path) -> tuple[int, Path]:
    return -path.stat().st_mtime_ns, path
