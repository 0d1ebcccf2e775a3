# How a rule's job runs: a thread of Snakemake's hands it to a process of its own, and waits.

import shlex
import sys

from snakemake.exceptions import WorkflowError

from aristotelian.errors import AristotelianError
from aristotelian.study.dag.score_nodes import runs_users_code

# These two note `sys.executable` when they are imported, before it is quoted below.
from aristotelian.study.forecast import summary as preflight
from aristotelian.study.jobs.workers import Workers
from aristotelian.study.jobs.work import Work, modules_of

# A cluster's executor hands this path to the shell unquoted, and exits 127 if it has a space.
if Path(sys.executable).exists():
    sys.executable = shlex.quote(sys.executable)

WORKERS = Workers()


def build_dag_for_threads(build_dag=workflow._build_dag):
    """Act as `--force-use-threads` does, with any profile. Otherwise each `run:` block would start Snakemake anew."""
    if workflow.execution_settings:  # Snakemake sets these only after it has read this file.
        workflow.execution_settings.use_threads = True
    build_dag()


workflow._build_dag = build_dag_for_threads


def start_workers():
    """Import, once for all, what the jobs will need. A job on a cluster or a GPU imports for itself."""
    jobs = [job for job in workflow.dag.needrun_jobs() if job.output and not job.resources.get("gpu")]
    if len(jobs) > 1 and not on_cluster():
        nodes = [RESULT_NODES.get(job.wildcards.get("result")) or GRAPH.nodes.get(str(job.output[0])) for job in jobs]
        # multiprocessing imports the main script again in each process.
        script = [] if sys.modules["__main__"].__spec__ else ["snakemake.cli"]
        WORKERS.preload([*modules_of(nodes), *script])


def run_job(rule, input, output, params, log, threads, resources):
    inputs = {name: str(paths) if isinstance(paths, str) else list(map(str, paths)) for name, paths in input.items()}
    work = Work(rule, inputs, list(map(str, output)), dict(params.items()), str(log[0]), threads)
    fresh = bool(resources.get("gpu")) or runs_users_code(params.get("settings", {}))
    try:
        status = WORKERS.run(work, threads, str(resources.tmpdir), fresh)
    except AristotelianError as error:
        raise WorkflowError(str(error)) from None
    if status:
        raise WorkflowError(f"The job was killed by signal {-status}." if status < 0 else "The job failed.")
