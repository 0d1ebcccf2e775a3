"""Score the paper's method with one setting changed at a time."""

from aristotelian.study.jobs.job import job

with job(snakemake) as (inputs, outputs):
    from aristotelian.protocols.ablations import write_ablations

    write_ablations(outputs.scores, inputs.plan, inputs.features, inputs.selection, **snakemake.params.settings)
