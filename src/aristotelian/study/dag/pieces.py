"""Split a study into pieces that can be run separately: one dataset's sweep, or its trials or episodes."""

from collections import defaultdict
from pathlib import Path

from aristotelian.errors import AristotelianError
from aristotelian.storage import is_intact
from aristotelian.study.committed.entries import Entry, all_entries, node_of, piece_of
from aristotelian.study.committed.folder import CommittedScores
from aristotelian.study.config import scope
from aristotelian.study.dag.graph import Graph


def pieces(graph: Graph) -> dict[str, list[Entry]]:
    found = defaultdict(list)
    for entry in all_entries(graph.study):
        found[piece_of(graph.study, entry.experiment, entry.pair.dataset)].append(entry)
    return dict(found)


def from_committed_choices(graph: Graph) -> Graph:
    """Build a variant of `graph` that takes its layers and sizes from the committed sweeps that match the study.

    The variant's nodes are added to `graph` too.
    """
    study, committed = graph.study, CommittedScores(graph.study, graph.basedir)
    other = graph.variant(study)
    choosing = _choosing_sweeps(graph, all_entries(study))
    sweeps = [sweep for sweep in choosing if not committed.problem(sweep, any_precision=True)]
    seeds = {sweep: scope.with_seed(study, sweep.seed).seed for sweep in sweeps}
    other.choices = {(*each.pair, study.selection, seeds[each]): committed.details(each)["choices"] for each in sweeps}
    other.committed_sweeps = {(each.pair, seeds[each]): committed.path(each) for each in sweeps}
    for entry in all_entries(study) if other.choices else ():
        node_of(other, entry)
    return other


def check_committed_choices(graph: Graph, entries: list[Entry]) -> None:
    committed = CommittedScores(graph.study, graph.basedir)
    for sweep in _choosing_sweeps(graph, entries):
        if problem := committed.problem(sweep, any_precision=True):
            piece = piece_of(graph.study, "sweep", sweep.pair.dataset)
            raise AristotelianError(
                f"{problem} Run and save the piece {piece} first, or leave out --committed-choices."
            )


def finished(graph: Graph) -> dict[Entry, Path]:
    """Find the scores computed here with the current config and code, with or without `--committed-choices`."""
    graphs, found = (graph, from_committed_choices(graph)), {}
    for entry in all_entries(graph.study):
        if paths := [path for each in graphs if (path := Path(node_of(each, entry).path)).exists() and is_intact(path)]:
            found[entry] = paths[0]
    return found


def _choosing_sweeps(graph: Graph, entries: list[Entry]) -> list[Entry]:
    """List the sweeps whose choice of layers the trials or episodes among `entries` depend on."""
    protocols = scope.protocols(graph.study)
    return [entry.sweep for entry in entries if entry.experiment in protocols and not protocols[entry.experiment].layer]
