"""Draw the images, trials and episodes of the sweep or of one protocol."""

from aristotelian.study.jobs.job import job

with job(snakemake) as (inputs, outputs):
    from aristotelian.protocols.sampling.sampler import write_plan

    write_plan(outputs.plan, inputs.store, **snakemake.params.settings)
