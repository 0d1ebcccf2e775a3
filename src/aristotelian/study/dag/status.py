"""Say which of a study's files are done, by their content. Their dates mean nothing after git or DVC has set them."""

from collections.abc import Collection, Iterable
from functools import cache
from itertools import groupby
from pathlib import Path

from aristotelian.features.parts import finished_parts, is_finished
from aristotelian.storage import is_intact
from aristotelian.study.config import scope
from aristotelian.study.dag.graph import Graph
from aristotelian.study.dag.node import Inputs, Node, paths_of
from aristotelian.study.dag.result_nodes import is_current
from aristotelian.study.dag.steps import STEPS
from aristotelian.study.methods.columns import reading_sd


class Status:
    """The state of the current folder. Each answer is that of the first time that it was asked for.

    `forced` has the rules and paths that the user wants made again. `on_disk` is False where a storage plugin keeps
    the files, so that only Snakemake can see them.
    """

    def __init__(self, graph: Graph, forced: Collection[str] = (), on_disk: bool = True) -> None:
        self.graph, self.on_disk = graph, on_disk
        self.forced_keys = {node.key for path, node in graph.nodes.items() if node.rule in forced or path in forced}
        self.is_forced, self.is_done, self.inputs = cache(self._is_forced), cache(self._is_done), cache(self._inputs)
        self._reading_sd = cache(lambda: reading_sd(graph.study))

    def _is_forced(self, node: Node) -> bool:
        """Say whether the node, or anything that it is made from, is forced."""
        return node.key in self.forced_keys or any(map(self.is_forced, self.graph.upstream(node)))

    def _is_done(self, node: Node) -> bool:
        """Say whether the node's output is here, whole and current, and is not forced."""
        path = Path(node.path)
        if not self.on_disk or not path.exists() or self.is_forced(node):
            return False
        if node.rule not in STEPS:
            return is_current(self.graph, node) and all(map(self.is_done, self.graph.upstream(node)))
        if node.rule == "image_store" and (pixels := pixels_of(node)) and not Path(pixels).exists():
            return False
        # A raw file is verified by the job that reads it, because that takes minutes.
        return node.rule == "raw_file" or (is_finished(path) if node.rule == "extract" else is_intact(path))

    def _inputs(self, node: Node) -> Inputs:
        """Give the node's inputs, with each feature set in the parts that `feature_set` chooses."""
        if "features" not in node.inputs:
            return node.inputs
        parts = [self.graph.nodes[path] for path in node.inputs["features"]]
        firsts = [next(same) for _, same in groupby(parts, lambda part: part.key)]
        if self.is_done(node):  # It reads nothing, so no method has to be asked.
            return {**node.inputs, "features": [path for part in firsts for path in self._stored(part, False)]}
        sets = (self.feature_set(part, self._reads_sd(node, part)) for part in firsts)
        return {**node.inputs, "features": [path for parts in sets for path in parts]}

    def feature_set(self, part: Node, with_sd: bool) -> list[str]:
        """List the parts of `part`'s feature set: those of any finished copy, or else those that are to be extracted.

        Every experiment extracts `sd` if a method reads it, so that the rows which one set copies from another have it.
        """
        if stored := self._stored(part, with_sd):
            return stored
        extracted = (part.key, bool(self._methods_with_sd(part)))
        parts = [node for node in self.graph.nodes.values() if node.rule == "extract"]
        return [node.path for node in parts if (node.key, node.settings["with_sd"]) == extracted]

    def needs_sd(self, part: Node) -> bool:
        """Say whether a method of the comparison reads the pooling `sd` from `part`'s feature set."""
        methods = [node for node in self.graph.nodes.values() if node.rule == "method" and not self.is_done(node)]
        readers = [node for node in methods if part.key in {each.key for each in self.graph.upstream(node)}]
        return any(self._reads_sd(node, part) for node in readers)

    def pending(self, paths: Iterable[str]) -> list[Node]:
        """List the nodes whose jobs must run to make `paths`. The inputs of a finished file are not needed."""
        found: dict[Node, None] = {}
        waiting = list(paths)
        while waiting:
            if (node := self.graph.nodes.get(waiting.pop())) and node not in found and not self.is_done(node):
                found[node] = None
                waiting += paths_of(self.inputs(node))
        return list(found)

    def _stored(self, part: Node, with_sd: bool) -> list[str]:
        if not self.on_disk or self.is_forced(part):
            return []
        return [path.as_posix() for path in finished_parts(Path(part.path).parent, with_sd)]

    def _reads_sd(self, node: Node, part: Node) -> bool:
        return node.rule == "method" and node.settings["source"].name in self._methods_with_sd(part)

    def _methods_with_sd(self, part: Node) -> list[str]:
        """Name the methods that read `sd`, or may read the pooling `projected`, which is stored with it."""
        study, pair = self.graph.study, scope.Pair(part.wildcards["dataset"], part.wildcards["backbone"])
        named = self._reading_sd()[pair] if pair in scope.pairs(study, "methods") else []
        entries = study.comparison.methods
        return named + [each.method for each in entries if pair.backbone in each.backbones or "names" in each.given]


def pixels_of(store: Node) -> str | None:
    """Name the pixels beside an image store's index. A store that links to the user's own files has none."""
    linked = "own" in store.settings and store.settings["own"].get("way") != "archives"
    return None if linked else Path(store.path).with_name("pixels.bin").as_posix()
