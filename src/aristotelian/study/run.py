"""What the rules ask of a study during one run of Snakemake, and what is done before and after its jobs."""

import os
import re
import sys
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cache, cached_property
from pathlib import Path
from shutil import rmtree

from aristotelian.backbones.catalog import as_folder, network_module
from aristotelian.errors import AristotelianError
from aristotelian.features import parts
from aristotelian.report.catalog import explain_absence, result_named
from aristotelian.report.dvc_metrics import headline
from aristotelian.study.config import scope
from aristotelian.study.config.packaged import study_argument
from aristotelian.study.config.schema import Study
from aristotelian.study.dag.graph import Graph
from aristotelian.study.dag.node import Node, paths_of
from aristotelian.study.dag.pieces import from_committed_choices
from aristotelian.study.dag.raw_data import check_raw_data
from aristotelian.study.dag.result_nodes import clear_leftovers, result_files, result_nodes
from aristotelian.study.dag.status import Status
from aristotelian.study.dag.steps import STEPS
from aristotelian.study.dag.targets import target_files
from aristotelian.study.forecast.summary import check_disk, describe, machine_for, seconds_of
from aristotelian.study.forecast.work_left import forecast
from aristotelian.study.jobs import warm
from aristotelian.study.jobs.edits import check_unedited, snapshot
from aristotelian.study.jobs.job import FAULTS_VARIABLE, faults_since
from aristotelian.study.jobs.lock import hold
from aristotelian.study.jobs.machine import count_gpus

# Set by `aristotelian run` once its first pass has printed the forecast.
FORECAST_VARIABLE = "_ARISTOTELIAN_PRINTED_FORECAST"

# A longer run gains little from a warm process, and Snakemake's benchmarks see only a script's own memory.
_WARM_SECONDS = 1200
# A folder in Snakemake's own, which `Run.clock` dates so that it is newer than an outdated file.
_CLOCK = Path(".snakemake/now")


class Run:
    """One run of the workflow for a study. `files` are its config files, and `basedir` is the workflow's folder.

    `forced` and `on_disk` are those of `Status`, but `forced` is called only once Snakemake builds its DAG.
    `in_charge` is False in the process of a cluster's job.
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
        self.study, self.graph = study, Graph(study, basedir)
        self.results = result_nodes(self.graph)
        # No result needs these files. They are made only when `aristotelian run --committed-choices` asks for them.
        from_committed_choices(self.graph)
        self._forced, self._on_disk = forced, on_disk
        self._pending: list[Node] = []
        self._nodes = {_place(node.wildcards, node.key, node.rule): node for node in self.graph.nodes.values()}
        self._asked: set[Node] = set()
        self._files, self._in_charge, self._started = files, in_charge, time.time()
        self._sources = snapshot(study, files)
        self._check_raw_data_once = cache(self._check_raw_data)

    @cached_property
    def status(self) -> Status:
        return Status(self.graph, self._forced(), self._on_disk)

    def node(self, wildcards: Mapping[str, str]) -> Node:
        """Find the node of a job in Snakemake's DAG by its wildcards."""
        if (result := wildcards.get("result")) and result not in self.results:
            raise AristotelianError(explain_absence(self.study, result))
        node = self._nodes[frozenset(wildcards.items())]
        self._asked.add(node)
        # Snakemake skips `onstart` when it finds nothing to do. Downloads must work when the raw data has changed.
        if self._in_charge and node.rule not in ("raw_file", "weights"):
            self._check_raw_data_once()
        return node

    def inputs(self, node: Node, rules: Collection[str]) -> str | list[str]:
        """Give a node's input that any of `rules` make. A finished node does without those that are not here."""
        nodes, done = self.graph.nodes, self.status.is_done(node)
        for name, paths in self.status.inputs(node).items():
            if any(nodes[path].rule in rules for path in paths_of({name: node.inputs[name]}) if path in nodes):
                here = all(
                    self.status.is_done(nodes[path]) for path in paths_of({name: paths}) if done and path in nodes
                )
                return paths if here else []
        return []

    def files_of(self, target: str) -> list[str]:
        return target_files(self.status, target)

    def clock(self, node: Node) -> str | None:
        """Give an input that is newer than the node's output, if Snakemake would wrongly take that for finished."""
        outputs = [node.path] if node.rule in STEPS else result_files(self.graph, node.wildcards["result"])
        dates = [os.lstat(path).st_mtime for path in outputs if os.path.lexists(path)]
        if node.rule in STEPS and (self.status.is_done(node) or not dates):
            return None
        _CLOCK.mkdir(parents=True, exist_ok=True)
        if self._in_charge and not self.status.is_done(node):
            newest = max(time.time(), _CLOCK.stat().st_mtime, *(date + 0.01 for date in dates))
            os.utime(_CLOCK, (newest, newest))
        return str(_CLOCK.absolute())

    def reusable_features(self, node: Node) -> dict[str, str]:
        """Give the folders and plans of the feature sets that an extraction may copy rows from."""
        others = self.graph.feature_sets[node.wildcards["dataset"], node.wildcards["backbone"]]
        return {} if self.status.is_forced(node) or not self._in_charge else others

    def start(self, on_cluster: bool) -> Mapping[str, float]:
        """Print the forecast and prepare the folder for the jobs. Give the forecast seconds of each rule."""
        self._lock = hold(self.study.name)
        self._pending = [node for node in self._asked if not self.status.is_done(node)]
        left = forecast(self.status, self._pending)
        if FORECAST_VARIABLE not in os.environ:
            print(describe(self.study, left, machine_for(self.study, left, not on_cluster)), file=sys.stderr)
            check_disk(left)
        for notice in clear_leftovers(self.graph):
            print(notice, file=sys.stderr)
        self._discard_what_forced_jobs_replace()
        for node in self._asked:
            if node.rule == "extract" and not self.status.is_forced(node):
                parts.keep_shards(Path(node.path), node.settings["part"], node.settings["parts"])
        if self.status.on_disk:
            os.environ[FAULTS_VARIABLE] = "1"
        if not on_cluster and len(self._pending) > 2 and seconds_of(left) < _WARM_SECONDS and not count_gpus():
            self._server = warm.start_server(self._modules())
        by_rule = {node.rule: [each for each in self._pending if each.rule == node.rule] for node in self._pending}
        return {rule: seconds_of(forecast(self.status, nodes)) for rule, nodes in by_rule.items()}

    def succeed(self) -> None:
        self._end()
        # This run may have downloaded other bytes than those that its earlier files were made from.
        if any(node.rule not in ("raw_file", "weights") for node in self._asked):
            self._check_raw_data()
        folder = scope.results_folder(self.study)
        if self.results.get("report") in self._pending and Status(self.graph).is_done(self.results["report"]):
            if "metrics" in self.results:
                print(f"\n{headline(folder / 'metrics.json')}", file=sys.stderr)
            print(f"\nThe results are in {folder}/. Start with report.html.\n", file=sys.stderr)

    def fail(self) -> None:
        for fault in faults_since(Path(self.graph.workdir, "logs"), self._started):
            print(f"\n{fault}\n", file=sys.stderr)
        self._end()

    def _end(self) -> None:
        for node in self._asked:
            if node.rule == "extract" and parts.is_finished(Path(node.path)):
                rmtree(parts.unfinished(Path(node.path)), ignore_errors=True)
        for node in (node for node in self._pending if node.rule == "extract"):
            if Path(node.path) in (newest := parts.finished_parts(Path(node.path).parent, with_sd=False)):
                parts.discard_other_copies(newest)
        check_unedited(self._sources)

    def _check_raw_data(self) -> None:
        check_raw_data(self.graph, study_argument(self._files[0]) if self._files else "STUDY")

    def _discard_what_forced_jobs_replace(self) -> None:
        """Delete the scores that follow a forced job, so that they are made again if this run stops short of them."""
        forced = Status(self.graph, [node.path for node in self._asked if node.key in self.status.forced_keys])
        for node in filter(forced.is_forced, self.graph.nodes.values()):
            if node.rule == "extract" and node in self._asked:
                parts.discard_unfinished(Path(node.path).parent)
            elif node.rule in STEPS and STEPS[node.rule].stage == "scores" and node.key not in forced.forced_keys:
                Path(node.path).unlink(missing_ok=True)

    def _modules(self) -> list[str]:
        """List the modules that the scripts of the pending jobs import."""
        modules = ["snakemake.iocontainers", "snakemake.logging", "aristotelian.study.dag.code"]
        for node in self._pending:
            script = self.graph.basedir / "workflow_scripts" / f"{node.rule if node.rule in STEPS else 'render'}.py"
            modules += re.findall(r"from (aristotelian\S+) import", script.read_text(encoding="utf-8"))
            if node.rule == "extract":
                spec = node.settings["backbone"]
                modules.append(network_module(spec, spec.revision if spec.weights_kind == "hub" else None))
            elif node.rule not in STEPS:
                modules.append(f"aristotelian.report.{result_named(node.wildcards['result']).module}")
        return sorted(set(modules))


def _place(wildcards: Mapping[str, str], key: str, rule: str) -> frozenset[tuple[str, str]]:
    """Give a node's wildcards as Snakemake has them."""
    keyed = {"key": key} if rule in STEPS and rule != "raw_file" else {}
    return frozenset(({name: as_folder(value) for name, value in wildcards.items()} | keyed).items())
