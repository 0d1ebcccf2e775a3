"""Answer what the rules ask about a study, while Snakemake builds its DAG."""

import os
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cache, cached_property
from pathlib import Path

from aristotelian.backbones.catalog import as_folder
from aristotelian.errors import AristotelianError
from aristotelian.report.catalog import explain_absence
from aristotelian.study.config.packaged import study_argument
from aristotelian.study.config.schema import Study
from aristotelian.study.dag.graph import Graph
from aristotelian.study.dag.node import Node, paths_of
from aristotelian.study.dag.pieces import from_committed_choices
from aristotelian.study.dag.raw_data import check_raw_data
from aristotelian.study.dag.result_nodes import result_files, result_nodes
from aristotelian.study.dag.standing_alone import check_can_run
from aristotelian.study.dag.status import Status
from aristotelian.study.dag.steps import STEPS

_NEWER = Path(".snakemake/newer")


class Run:
    """One run of the workflow for a study. `files` are its config files, and `basedir` is the workflow's folder.

    `forced` and `on_disk` are those of `Status`, but `forced` is called only once Snakemake builds its DAG.
    `in_charge` is False in the process of a cluster's job. `asked` collects the nodes of the DAG's jobs.
    """

    def __init__(
        self,
        study: Study,
        files: Sequence[Path],
        basedir: Path,
        forced: Callable[[], Collection[str]],
        on_disk: bool,
        in_charge: bool,
    ) -> None:
        self.study, self.files, self.graph = study, files, Graph(study, basedir)
        self.results = result_nodes(self.graph)
        # No result needs these files. They are made only when `aristotelian run --committed-choices` asks for them.
        from_committed_choices(self.graph)
        self.asked: set[Node] = set()
        self._forced, self._on_disk, self._in_charge = forced, on_disk, in_charge
        self._nodes = {_wildcards_of(node): node for node in self.graph.nodes.values()}
        self._lacks_sources = any(source.absent for source in self.graph.sources.values())
        self._check_raw_data_once = cache(self.check_raw_data)

    @cached_property
    def status(self) -> Status:
        return Status(self.graph, self._forced(), self._on_disk)

    def node(self, wildcards: Mapping[str, str]) -> Node:
        """Find the node of a job by its wildcards."""
        if (result := wildcards.get("result")) and result not in self.results:
            raise AristotelianError(explain_absence(self.study, result))
        if not (node := self._nodes.get(frozenset(wildcards.items()))):
            raise AristotelianError(f"The study has no file for {dict(wildcards.items())}. Check the target's path.")
        self.asked.add(node)
        if self._lacks_sources and not self.status.is_done(node):
            check_can_run(self.graph, node)
        # Snakemake skips `onstart` when it finds nothing to do. Downloads must work when the raw data has changed.
        if self._in_charge and node.rule not in ("raw_file", "weights"):
            self._check_raw_data_once()
        return node

    def input(self, node: Node, rules: Collection[str]) -> str | list[str]:
        """Give the input of a node that any of `rules` make. A finished node does without one that is not here."""
        nodes, is_done = self.graph.nodes, self.status.is_done
        for name, paths in self.status.inputs(node).items():
            if any(nodes[path].rule in rules for path in paths_of({name: node.inputs[name]}) if path in nodes):
                sources = [nodes[path] for path in paths_of({name: paths}) if path in nodes]
                return [] if is_done(node) and not all(map(is_done, sources)) else paths
        return []

    def newer_input(self, node: Node) -> str | None:
        """Give a folder that is newer than the node's output, if that is there but is not done.

        A result always has it as an input, because Snakemake would take a change of inputs for a reason to rerun.
        """
        outputs = [node.path] if node.rule in STEPS else result_files(self.graph, node.wildcards["result"])
        dates = [os.lstat(path).st_mtime for path in outputs if os.path.lexists(path)]
        if node.rule in STEPS and (self.status.is_done(node) or not dates):
            return None
        _NEWER.mkdir(parents=True, exist_ok=True)
        if self._in_charge and not self.status.is_done(node):
            newest = max(time.time(), _NEWER.stat().st_mtime, *(date + 0.01 for date in dates))
            os.utime(_NEWER, (newest, newest))
        return str(_NEWER.absolute())

    def reusable_features(self, node: Node) -> dict[str, str]:
        """Give the folders and plans of the feature sets that an extraction may copy rows from."""
        return {} if self.status.is_forced(node) or not self._in_charge else self.graph.reusable(node)

    def check_raw_data(self) -> None:
        check_raw_data(self.graph, study_argument(self.files[0]) if self.files else "STUDY")


def _wildcards_of(node: Node) -> frozenset[tuple[str, str]]:
    """Give a node's wildcards as Snakemake has them."""
    keyed = {"key": node.key} if node.rule in STEPS and node.rule != "raw_file" else {}
    return frozenset(({name: as_folder(value) for name, value in node.wildcards.items()} | keyed).items())
