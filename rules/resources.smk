# What each job asks for, and what this machine has to share out. Whether the jobs go to a cluster is not known
# until the DAG is built, so all of it is worked out late.

from functools import cache

from joblib import cpu_count

from aristotelian.study.jobs.machine import count_gpus, free_memory_mb
from aristotelian.study.jobs.resources import download_needs, needs

DEFAULT_JOBS_A_SECOND = 100
MOST_SWEEP_THREADS = 4

# One download at a time, so that the weights, which have priority, can fail before any large dataset starts.
if "connections" not in workflow.global_resources:
    workflow.register_resource("connections", 1)


def on_cluster():
    return workflow.non_local_exec or workflow.remote_exec


@cache
def totals():
    """This machine's GPUs and memory, unless `--resources` gave them. Snakemake enforces only what has a total."""
    gpus = count_gpus() if scope.may_use_gpu(STUDY) else 0
    found = {"gpu": min(gpus, 1) if ":" in STUDY.device else gpus, "mem_mb": free_memory_mb()}
    given = workflow.global_resources
    return {name: given[name].value if name in given else total for name, total in found.items()}


def share_out_this_machine():
    if not on_cluster():
        for name, total in totals().items():
            workflow.register_resource(name, total)


def lift_default_rate_limit():
    """Under a limit on jobs a second, each finished job leaves Snakemake 9.27 a timer that wakes its scheduler again
    and again, which takes ever more of a core. No run nears the default limit, so it is removed.
    A stricter limit is kept."""
    limiter = workflow.scheduler.job_rate_limiter
    if limiter and limiter.max_jobs >= DEFAULT_JOBS_A_SECOND * limiter.timespan:
        workflow.scheduler.job_rate_limiter = None


def gpus_to_extract(wildcards):
    return int(scope.may_use_gpu(STUDY) if on_cluster() else totals()["gpu"] > 0)


def needs_of(step, wildcards):
    if step == "download":
        return download_needs(GRAPH, PATHS[step].format(**wildcards))
    node = RESULT_NODES[wildcards.result] if step == "result" else node_of(step, wildcards)
    return needs(GRAPH, node, gpu=step in ("features", "sd") and bool(gpus_to_extract(wildcards)))


def threads_to_extract(wildcards):
    if not on_cluster():
        # One job for each GPU, or one in all: jobs that share a device are slower together than in turn.
        return max(1, workflow.cores // max(1, totals()["gpu"]))
    return needs_of("features", wildcards).threads


def threads_to_sweep(wildcards):
    """Sweeps run side by side. Where each can have several cores, it scores several layers at once."""
    sweeps = sum(node.step == "sweep" for node in GRAPH.nodes.values())
    return 1 if on_cluster() else max(1, min(min(workflow.cores, cpu_count()) // sweeps, MOST_SWEEP_THREADS))


def memory_of(step):
    def memory(wildcards, attempt, threads):
        wanted = attempt * needs_of(step, wildcards).mem_mb * (threads if step == "sweep" else 1)
        return wanted if on_cluster() else min(wanted, totals()["mem_mb"])

    return memory


def runtime_of(step):
    return lambda wildcards, attempt: attempt * needs_of(step, wildcards).runtime
