"""Find the graph's nodes for each kind of scores that a study has."""

from aristotelian.storage import file_digest
from aristotelian.study.config import scope
from aristotelian.study.config.scope import Pair
from aristotelian.study.dag.graph import Graph
from aristotelian.study.dag.node import ConfigReader, Node
from aristotelian.study.methods.sources import find_method


def all_scores(graph: Graph) -> list[Node]:
    return [node for experiment, pair in scope.all_pairs(graph.study) for node in scores_of(graph, experiment, pair)]


def scores_of(graph: Graph, experiment: str, pair: Pair) -> list[Node]:
    """Give the nodes of an experiment's scores for one dataset and backbone. Only `methods` has more than one."""
    if experiment in scope.SAMPLED:
        return [graph.scores(*pair, experiment)]
    if experiment == "every_layer":
        return [graph.scores(*pair, "episodic", every_layer=True)]
    if experiment == "tied_layers":
        return [_tied_layers(graph, pair)]
    if experiment == "alignment":
        return [_alignment(graph, pair)]
    graph, protocol = graph.variant(scope.as_run(graph.study, experiment)), scope.protocol_of(graph.study, pair.dataset)
    if experiment == "methods":
        return [_method(graph, pair, protocol, name) for name in graph.study.comparison.methods]
    return [_ablations(graph, pair, protocol) if experiment == "ablations" else graph.scores(*pair, protocol)]


def _tied_layers(graph: Graph, pair: Pair) -> Node:
    read, upstream = ConfigReader(graph.study), graph.embedded(*pair, "episodic")
    settings = read("", "pooling", "covariance", "ridge", "seed")
    settings |= read("episodic", "n_neighbors", "lda", "metrics", "shots")
    if sweep := graph.committed_sweeps.get(pair):
        identity, files = settings | {"sweep": file_digest(sweep)}, {"committed_sweep": str(sweep)}
        return graph.add("tied_layers", pair._asdict(), upstream, read, settings, identity, files)
    return graph.add("tied_layers", pair._asdict(), [*upstream, graph.scores(*pair, "sweep")], read, settings)


def _method(graph: Graph, pair: Pair, protocol: str, name: str) -> Node:
    read, upstream = ConfigReader(graph.study), graph.embedded(*pair, protocol)
    shots = {"shots": read(protocol, "shots").get("shots", [])}
    source = None if graph.outline else find_method(name, graph.study._folder)
    settings, identity = shots | {"source": source}, shots | {"name": name}
    return graph.add("method", pair._asdict(), upstream, read, settings, identity, method=source)


def _ablations(graph: Graph, pair: Pair, protocol: str) -> Node:
    read, upstream = ConfigReader(graph.study), [*graph.embedded(*pair, protocol), graph.selection(*pair)]
    settings = {"shots": read(protocol, "shots").get("shots", [])} | read(protocol, "n_neighbors", "lda")
    settings |= read("", "pooling", "covariance", "ridge", "seed")
    return graph.add("ablations", pair._asdict(), upstream, read, settings)


def _alignment(graph: Graph, pair: Pair) -> Node:
    read, backbones = ConfigReader(graph.study), scope.aligned_backbones(graph.study, pair)
    upstream = [node for name in backbones for node in graph.embedded(pair.dataset, name, "sweep")]
    return graph.add("alignment", pair._asdict(), upstream, read, {"backbones": backbones} | read("", "pooling"))
