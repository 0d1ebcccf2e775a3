"""The graph's nodes for a study's scores, in every role."""

from collections.abc import Mapping
from typing import Any

from aristotelian.study.config import scope
from aristotelian.study.config.scope import Pair
from aristotelian.study.dag.graph import Graph, Node
from aristotelian.study.methods.sources import MethodSource


def all_scores(graph: Graph) -> list[Node]:
    return [node for role, pair in scope.all_pairs(graph.study) for node in scores_of(graph, role, pair)]


def scores_of(graph: Graph, role: str, pair: Pair) -> list[Node]:
    """Give the nodes of a role's scores for one dataset and backbone. Only `methods` has more than one."""
    if role in scope.ROLES:
        return [graph.scores(*pair, role)]
    if role == "every_layer":
        return [graph.scores(*pair, "episodic", every_layer=True)]
    if role == "alignment":
        return [_alignment(graph, pair)]
    study, protocol = scope.as_run(graph.study, role), scope.role_of(graph.study, pair.dataset)
    graph = graph.variant(study)
    if role not in ("methods", "ablations"):
        return [graph.scores(*pair, protocol)]
    upstream, wildcards = graph.embedded(*pair, protocol), pair._asdict()
    shots = {"shots": study.episodic.shots if protocol == "episodic" else []}
    if role == "methods":
        nodes = []
        for each in scope.methods(study):
            read = upstream | ({"sd": graph.sd(*pair, protocol)} if graph.reads_sd(each) else {})
            identity, given = shots | {"name": each.name}, shots | {"source": each}
            nodes.append(graph.add("method", wildcards, read, identity, given, method=each))
        return nodes
    settings = shots | study.model_dump(include={"pooling", "covariance", "ridge", "seed"})
    settings |= getattr(study, protocol).model_dump(include={"n_neighbors", "lda"})
    return [graph.add("ablations", wildcards, upstream | {"selection": graph.selection(*pair)}, settings)]


def _alignment(graph: Graph, pair: Pair) -> Node:
    backbones = scope.aligned_backbones(graph.study, pair)
    features = {f"features{n}": graph.features(pair.dataset, name, "sweep") for n, name in enumerate(backbones)}
    settings = {"backbones": backbones, "pooling": graph.study.pooling}
    return graph.add("alignment", pair._asdict(), {"plan": graph.plan(pair.dataset, "sweep"), **features}, settings)


def runs_users_code(settings: Mapping[str, Any]) -> bool:
    """Such a job is never forked, because it would hang if it started processes of its own, as `n_jobs` does."""
    return isinstance(source := settings.get("source"), MethodSource) and not source.is_builtin
