# What a run says and checks before its first job and after its last.

import logging
import os
import time
from collections import defaultdict

from snakemake.logging import logger as snakemake_logger

from aristotelian.study.jobs import brief
from aristotelian.study.jobs.edits import check_unedited, snapshot
from aristotelian.study.forecast.work_left import forecast
from aristotelian.study.jobs.job import faults_since
from aristotelian.study.forecast.summary import check_disk, describe, machine_for, seconds_of
from aristotelian.study.dag.result_nodes import clear_leftovers

STARTED = time.time()
METHOD_FILES = [path for method in scope.methods(STUDY) for path in method.dependencies().files.values()]
SOURCES = snapshot([*workflow.configfiles, *METHOD_FILES])

# Otherwise a full disk prints a traceback for each line that Snakemake cannot write to its own log file.
logging.raiseExceptions = False

BRIEF = brief.BriefOutput()
IS_BRIEF = os.environ.get(brief.VARIABLE) == "brief" and workflow.is_main_process and not workflow.dryrun
for handler in snakemake_logger.handlers:
    if IS_BRIEF and handler.name == "DefaultStreamHandler":
        handler.addFilter(BRIEF)


def forecast_of(jobs):
    jobs = list(jobs)
    results = sum(bool(job.wildcards.get("result")) for job in jobs)
    return forecast(GRAPH, {str(path) for job in jobs for path in job.output}, results)


def forecast_by_job(machine):
    """Jobs that are alike share one forecast, which is quicker than one each."""
    alike, seconds = defaultdict(list), {}
    for job in workflow.dag.needrun_jobs():
        alike[job.rule.name, job.wildcards.get("dataset"), job.wildcards.get("backbone")].append(job)
    for (rule, *_), jobs in alike.items():
        each = 0.1 + seconds_of(forecast_of(jobs), machine) / len(jobs)
        seconds |= {job.jobid: (rule, each) for job in jobs}
    return seconds


onstart:
    with stopping():
        share_out_this_machine()
        lift_default_rate_limit()
        start_workers()
        left = forecast_of(workflow.dag.needrun_jobs())
        machine = machine_for(STUDY, left, workflow.local_exec)
        print(describe(STUDY, left, machine), *clear_leftovers(GRAPH), sep="\n", file=sys.stderr)
        check_disk(left)
        if IS_BRIEF:
            BRIEF.start(forecast_by_job(machine))


onsuccess:
    with stopping():
        check_unedited(SOURCES)
    # This run may have downloaded other bytes than those that its earlier files were made from.
    if any(job.rule.name not in ("raw_file", "weights", "download") for job in workflow.dag.jobs):
        stop_if_raw_data_changed()
    if any(job.rule.name == "page" for job in workflow.dag.finished_jobs):
        metrics = Path(RESULTS_FOLDER, "metrics.json")
        if metrics.exists() and (lines := brief.headline(metrics)):
            print("\nThe mean accuracy of the paper's method:", *lines, sep="\n  ", file=sys.stderr)
        print(f"\nThe results are in {RESULTS_FOLDER}/. Start with report.html.\n", file=sys.stderr)


onerror:
    for fault in faults_since(Path(LOGS), STARTED):
        print(f"\n{fault}\n", file=sys.stderr)
    with stopping():
        check_unedited(SOURCES)
