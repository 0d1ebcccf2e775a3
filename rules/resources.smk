# What each job asks for. A second attempt gets twice the memory and time.

from joblib import cpu_count

from aristotelian.study.forecast.resources import needs
from aristotelian.study.jobs.machine import count_gpus

GPUS = count_gpus() if scope.may_use_gpu(STUDY) and ":" not in STUDY.device else 0
MOST_SWEEP_THREADS = 4


def on_cluster():
    return workflow.non_local_exec or workflow.remote_exec


def memory(wildcards, attempt, threads):
    node = node_of(wildcards)
    return attempt * needs(RUN.graph, node).mem_mb * (threads if node.rule == "sweep" else 1)


def minutes(wildcards, attempt):
    return attempt * needs(RUN.graph, node_of(wildcards)).runtime


def threads_to_extract(wildcards):
    """On one machine, give each GPU one job, or all cores to one: jobs that share a device are quicker in turn."""
    return needs(RUN.graph, node_of(wildcards)).threads if on_cluster() else max(1, workflow.cores // max(1, GPUS))


def threads_to_sweep(wildcards):
    """Share the cores among the sweeps. One that has several scores several layers at once."""
    sweeps = sum(node.rule == "sweep" for node in RUN.graph.nodes.values())
    return 1 if on_cluster() else max(1, min(min(workflow.cores, cpu_count()) // sweeps, MOST_SWEEP_THREADS))
