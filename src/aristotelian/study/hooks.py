"""Prepare the folder before a run's first job, and tidy it and report after the last."""

import os
import re
import sys
import time
from pathlib import Path
from shutil import rmtree

from aristotelian.backbones.catalog import network_module
from aristotelian.errors import AristotelianError
from aristotelian.features import parts
from aristotelian.report.catalog import result_named
from aristotelian.report.closing_lines import closing_lines
from aristotelian.study.config import scope
from aristotelian.study.dag.node import Node
from aristotelian.study.dag.result_nodes import clear_leftovers
from aristotelian.study.dag.standing_alone import describe_absent
from aristotelian.study.dag.status import Status
from aristotelian.study.dag.steps import STEPS
from aristotelian.study.forecast.summary import (
    check_disk,
    check_memory,
    describe,
    describe_by_line,
    machine_for,
    seconds_of,
)
from aristotelian.study.forecast.work_left import Forecast, forecast
from aristotelian.study.jobs import warm
from aristotelian.study.jobs.edits import check_unedited, snapshot
from aristotelian.study.jobs.job import FAULTS_VARIABLE, faults_since
from aristotelian.study.jobs.lock import hold
from aristotelian.study.jobs.machine import count_gpus
from aristotelian.study.run import Run

# Set by `aristotelian run` once its first pass has printed the forecast.
FORECAST_VARIABLE = "_ARISTOTELIAN_PRINTED_FORECAST"

# A longer run gains little from a warm process, and Snakemake's benchmarks see only a script's own memory.
_WARM_SECONDS = 1200


class Hooks:
    """The bodies of Snakemake's `onstart`, `onsuccess` and `onerror`, and what stands for them in a dry run."""

    def __init__(self, run: Run) -> None:
        self._run, self._started, self._sources = run, time.time(), snapshot(run.study, run.files)
        self._pending: list[Node] = []

    def start(self, on_cluster: bool, cut_short: bool) -> dict[str, float]:
        """Print the forecast and prepare for the jobs. Give the forecast seconds of each rule.

        `cut_short` says that an option such as `--until` leaves out some of the DAG's jobs.
        """
        study, status = self._run.study, self._run.status
        self._lock = hold(study.name)
        self._pending = [node for node in self._run.asked if not status.is_done(node)]
        left = forecast(status, self._pending)
        if FORECAST_VARIABLE not in os.environ:
            print(describe(study, left, machine_for(study, left, not on_cluster)), file=sys.stderr)
            check_disk(left)
            if not on_cluster:
                check_memory(left)
        for notice in (*describe_absent(status.graph), *clear_leftovers(status.graph)):
            print(notice, file=sys.stderr)
        self._discard_what_forced_jobs_replace(cut_short)
        for node in self._run.asked:
            if node.rule == "extract" and not status.is_forced(node):
                parts.keep_shards(Path(node.path), node.settings["part"], node.settings["parts"])
        if status.on_disk:
            os.environ[FAULTS_VARIABLE] = "1"
        is_short = len(self._pending) > 2 and seconds_of(left) < _WARM_SECONDS
        if is_short and not (on_cluster or cut_short or count_gpus()):
            self._server = warm.start_server(self._modules())
        by_rule = {node.rule: [each for each in self._pending if each.rule == node.rule] for node in self._pending}
        return {rule: seconds_of(forecast(status, nodes)) for rule, nodes in by_rule.items()}

    def preview(self) -> None:
        """Print the forecast of a dry run, and warn of whatever would stop a real one."""
        status = self._run.status
        left = forecast(status, [node for node in self._run.asked if not status.is_done(node)])

        def show(left: Forecast) -> None:
            for line in describe_by_line(self._run.study, left):
                print(line, file=sys.stderr, flush=True)

        for step in (show, check_disk, check_memory):
            try:
                step(left)
            except AristotelianError as error:
                print(f"Warning: a real run on this machine would stop. {error}", file=sys.stderr)

    def succeed(self) -> None:
        run, page = self._run, self._run.results.get("report")
        self._end()
        # This run may have downloaded other bytes than those that its earlier files were made from.
        if any(node.rule not in ("raw_file", "weights") for node in run.asked):
            run.check_raw_data()
        if page in self._pending and Status(run.graph).is_done(page):
            folder = scope.results_folder(run.study)
            if "metrics" in run.results:
                print(f"\n{closing_lines(run.study)}", file=sys.stderr)
            print(f"\nThe results are in {folder}/. Start with report.html.\n", file=sys.stderr)

    def fail(self) -> None:
        for fault in faults_since(Path(self._run.graph.workdir, "logs"), self._started):
            print(f"\n{fault}\n", file=sys.stderr)
        self._end()

    def _end(self) -> None:
        for node in self._run.asked:
            if node.rule == "extract" and parts.is_finished(part := Path(node.path)):
                rmtree(parts.unfinished(part), ignore_errors=True)
                if node in self._pending and part in (newest := parts.finished_parts(part.parent, with_sd=False)):
                    parts.discard_other_copies(newest)
        check_unedited(self._sources)

    def _discard_what_forced_jobs_replace(self, cut_short: bool) -> None:
        """Delete forced features and the scores that follow forced jobs, so that none outlives an interrupted run."""
        run = self._run
        forced = Status(run.graph, [node.path for node in run.asked if node.key in run.status.forced_keys])
        for node in filter(forced.is_forced, run.graph.nodes.values()):
            if node.rule == "extract" and node in run.asked:
                # A run that is cut short may never extract, so its finished parts are left to Snakemake.
                parts.discard(Path(node.path).parent, finished=not cut_short)
            elif node.rule in STEPS and STEPS[node.rule].stage == "scores":
                Path(node.path).unlink(missing_ok=True)

    def _modules(self) -> list[str]:
        """List the modules that the scripts of the pending jobs import."""
        modules = ["snakemake.iocontainers", "snakemake.logging", "aristotelian.study.dag.code"]
        for node in self._pending:
            script = self._run.graph.basedir / f"workflow_scripts/{node.rule if node.rule in STEPS else 'render'}.py"
            modules += re.findall(r"from (aristotelian\S+) import", script.read_text(encoding="utf-8"))
            if node.rule == "extract":
                spec = node.settings["backbone"]
                modules.append(network_module(spec, spec.revision if spec.weights_kind == "hub" else None))
            elif node.rule not in STEPS:
                modules.append(f"aristotelian.report.{result_named(node.wildcards['result']).module}")
        return sorted(set(modules))
