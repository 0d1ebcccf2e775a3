"""Render one table, figure or other result, and stamp it."""

from aristotelian.study.jobs.job import job

with job(snakemake) as (inputs, outputs):
    from aristotelian.report.render import write_result
    from aristotelian.study.dag.result_nodes import write_stamp

    files = [path for name, path in vars(outputs).items() if name != "stamp"]
    write_result(files, inputs.published, inputs.scores, inputs.results, inputs.committed, **snakemake.params.settings)
    write_stamp(outputs.stamp, snakemake.params.key, files, [*inputs.scores, *inputs.results])
