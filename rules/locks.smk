# Let several studies run in one folder. They share downloads, weights and image stores.
#
# Snakemake locks a run's outputs until the whole run ends, and fails any other run that reads one. So a run claims the
# shared files with locks of our own, which it releases one by one and which another run waits for. Snakemake has no
# hook before it builds the DAG or after each job, so three of its methods are wrapped.

from aristotelian.study.jobs.lock import Claims, hold, shared_files

CLAIMS = Claims(STUDY.name)
LOCKS = []
build_dag = workflow._build_dag


def build_dag_with_claims():
    settings = workflow.execution_settings
    if not (workflow.is_main_process and settings and settings.lock) or workflow.dryrun or LOCKS:
        return build_dag()  # This process runs no jobs of its own, or it already holds the locks.
    with stopping():
        LOCKS.append(hold(STUDY.name))
    try:
        claimed = CLAIMS.take(shared_files(GRAPH))
    except KeyboardInterrupt:
        sys.exit("Stopped: The wait was interrupted, and no job was started.")
    build_dag()
    persistence = workflow.persistence
    all_outputs, record_finished = persistence.all_outputfiles, persistence.finished
    CLAIMS.release(claimed - set(map(str, all_outputs())))

    async def record_and_release(job):
        await record_finished(job)
        CLAIMS.release(str(path) for path in job.output if Path(path).exists())  # A failed job may be retried.

    persistence.all_outputfiles = lambda: [path for path in all_outputs() if str(path) not in claimed]
    persistence.finished = record_and_release


workflow._build_dag = build_dag_with_claims
