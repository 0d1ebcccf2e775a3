"""Score every layer, stage and size on a small sample."""

from aristotelian.study.jobs.job import job

with job(snakemake) as (inputs, outputs):
    from aristotelian.protocols.sweep import write_sweep

    write_sweep(outputs.scores, inputs.plan, inputs.features, threads=snakemake.threads, **snakemake.params.settings)
