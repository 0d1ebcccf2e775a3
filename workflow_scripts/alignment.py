"""Compute the linear CKA between layers."""

from aristotelian.study.jobs.job import job

with job(snakemake) as (inputs, outputs):
    from aristotelian.protocols.alignment import write_alignment

    write_alignment(outputs.scores, inputs.plan, inputs.features, **snakemake.params.settings)
