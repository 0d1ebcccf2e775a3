"""Find the graph's nodes for each kind of scores that a study has."""

from aristotelian.backbones.catalog import HubSpec
from aristotelian.storage import file_digest
from aristotelian.study.config import scope
from aristotelian.study.config.method_entries import SETTINGS, candidates
from aristotelian.study.config.schema import MethodEntry
from aristotelian.study.config.scope import Pair
from aristotelian.study.dag.graph import Graph
from aristotelian.study.dag.node import ConfigReader, Node
from aristotelian.study.methods.sources import find_method


def all_scores(graph: Graph) -> list[Node]:
    return [node for experiment, pair in scope.all_pairs(graph.study) for node in scores_of(graph, experiment, pair)]


def scores_of(graph: Graph, experiment: str, pair: Pair) -> list[Node]:
    """Give the nodes of an experiment's scores for one dataset and backbone, by seed and then by method."""
    methods = graph.study.comparison.methods if experiment == "methods" else [None]
    seeds = scope.seeds(graph.study, experiment)
    return [score_node(graph, experiment, pair, method, seed) for seed in seeds for method in methods]


def score_node(graph: Graph, experiment: str, pair: Pair, method: MethodEntry | None, seed: int | None) -> Node:
    """Give the node of one file of scores. Only the experiment `methods` has a `method`."""
    graph = graph.with_seed(seed)
    if experiment in scope.SAMPLED:
        return graph.scores(*pair, experiment)
    if experiment == "every_layer":
        return graph.scores(*pair, "episodic", every_layer=True)
    if experiment == "tied_layers":
        return _tied_layers(graph, pair)
    if experiment == "alignment":
        return _alignment(graph, pair)
    graph, protocol = graph.variant(scope.as_run(graph.study, experiment)), scope.protocol_of(graph.study, pair.dataset)
    if method:
        validation = graph.variant(scope.on_validation(graph.study))
        return _method(
            graph, pair, protocol, method, _method(validation, pair, protocol, method) if method.choose else None
        )
    return _ablations(graph, pair, protocol) if experiment == "ablations" else graph.scores(*pair, protocol)


def _tied_layers(graph: Graph, pair: Pair) -> Node:
    read, upstream = ConfigReader(graph.study), graph.embedded(*pair, "episodic")
    settings = read("", "pooling", "covariance", "ridge", "seed")
    settings |= read("episodic", "n_neighbors", "lda", "metrics", "shots")
    if sweep := graph.committed_sweeps.get((pair, graph.study.seed)):
        identity, files = settings | {"sweep": file_digest(sweep)}, {"committed_sweep": str(sweep)}
        return graph.add("tied_layers", pair._asdict(), upstream, read, settings, identity, files)
    return graph.add("tied_layers", pair._asdict(), [*upstream, graph.scores(*pair, "sweep")], read, settings)


def _method(graph: Graph, pair: Pair, protocol: str, entry: MethodEntry, validation: Node | None = None) -> Node:
    """Give an entry's scores. `validation` has those on validation data, by which its values are chosen."""
    read, upstream = ConfigReader(graph.study), graph.embedded(*pair, protocol)
    read.note("comparison.methods", entry.model_dump(include=SETTINGS, exclude_defaults=True))
    backbones = [pair.backbone, *scope.further(entry, pair)]
    upstream += [node for name in backbones[1:] for node in graph.embedded(pair.dataset, name, protocol)[1:]]
    upstream += [_given(graph, pair, protocol, "copies")] if "copies" in entry.given else []
    if "names" in entry.given:
        upstream += [_given(graph, pair._replace(backbone=name), protocol, "names") for name in backbones]
    if validation:
        upstream.insert(0, validation)
        # Both plans have noted these keys, and the values that count are those of the test data.
        read.note(
            protocol, {name: value or "all" for name, value in read(protocol, "split", "images_per_class").items()}
        )
        pool = scope.on_validation(graph.study).episodic.images_per_class if protocol == "episodic" else None
        read.note("comparison", {"validation_images_per_class": pool})
    shots = read(protocol, "shots").get("shots", [])
    settings = {"shots": shots, "params": entry.params, "candidates": candidates(entry)}
    source = None if graph.outline else find_method(entry.method, graph.study._folder)
    identity = (
        settings | {"name": entry.method} | entry.model_dump(include={"backbones", "given"}, exclude_defaults=True)
    )
    from_hub = [name for name in backbones if isinstance(scope.backbone_spec(graph.study, name), HubSpec)]
    settings |= {"source": source, "backbones": backbones, "from_hub": from_hub, "given": entry.given}
    return graph.add("method", pair._asdict(), upstream, read, settings, identity, method=source)


def _given(graph: Graph, pair: Pair, protocol: str, kind: str) -> Node:
    """Give a backbone's embeddings of altered `copies`, or of the classes' `names`."""
    read, store, weights = ConfigReader(graph.study), graph.store(pair.dataset), graph.weights(pair.backbone)
    identity = {"kind": kind, "name": pair.backbone} | read("", "image_size")
    if kind == "names":
        identity["class_names"] = scope.dataset_options(graph.study, pair.dataset).class_names
        read.note(f"datasets.{pair.dataset}", {"class_names": identity["class_names"] or None})
    settings = identity | {
        "backbone": weights.settings["backbone"],
        "folder": store.settings.get("own", {}).get("folder"),
    }
    upstream = [store, graph.plan(pair.dataset, protocol), weights]
    return graph.add("given", pair._asdict(), upstream, read, settings, identity)


def _ablations(graph: Graph, pair: Pair, protocol: str) -> Node:
    read, upstream = ConfigReader(graph.study), [*graph.embedded(*pair, protocol), graph.selection(*pair)]
    settings = {"shots": read(protocol, "shots").get("shots", [])} | read(protocol, "n_neighbors", "lda")
    settings |= read("", "pooling", "covariance", "ridge", "seed")
    return graph.add("ablations", pair._asdict(), upstream, read, settings)


def _alignment(graph: Graph, pair: Pair) -> Node:
    read, backbones = ConfigReader(graph.study), scope.aligned_backbones(graph.study, pair)
    upstream = [node for name in backbones for node in graph.embedded(pair.dataset, name, "sweep")]
    return graph.add("alignment", pair._asdict(), upstream, read, {"backbones": backbones} | read("", "pooling"))
