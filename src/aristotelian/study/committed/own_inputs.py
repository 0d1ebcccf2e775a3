"""Notice committed scores that the user's own images, weights or methods have since outdated."""

from contextlib import suppress
from pathlib import Path

from aristotelian.errors import AristotelianError
from aristotelian.storage import file_digest
from aristotelian.study.committed.entries import Entry, all_entries, node_of
from aristotelian.study.committed.folder import CommittedScores
from aristotelian.study.dag.graph import Graph


def outdated_entries(committed: CommittedScores, basedir: Path) -> dict[Entry, str]:
    """Say for each such entry what has changed. Images, weights and methods that are not here cannot be checked."""
    graph, problems = Graph(committed.study, basedir), {}
    for entry in all_entries(committed.study):
        with suppress(AristotelianError):
            if change := _change(graph, entry, committed):
                problems[entry] = f"{committed.path(entry)} {change}."
    return problems


def _change(graph: Graph, entry: Entry, committed: CommittedScores) -> str | None:
    details, own = committed.details(entry), graph.store(entry.pair.dataset).settings.get("own")
    # HAM10000's scores record another checksum than its key does, so only a new run shows that it has changed.
    if own and ("listing" in own or "way" in own) and own["content"] not in details["origin"]["data"].values():
        return f"was computed from other images, labels or splits than {own['folder']} has now"
    spec = graph.weights(entry.pair.backbone).settings["backbone"]
    if spec.weights_kind == "folder" and spec.revision != details["origin"]["revision"]:
        return f"was computed from other weights than {spec.weights} has now"
    node = node_of(graph, entry)
    is_own = own or (entry.method and not node.settings["source"].is_builtin)
    if is_own and Path(node.path).exists() and file_digest(Path(node.path)) != details["source"]:
        return "differs from the scores that have been computed here since"
    return None
