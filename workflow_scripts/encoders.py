"""Fit each stage's encoder on the unlabelled images."""

from aristotelian.study.jobs.job import job

with job(snakemake) as (inputs, outputs):
    from aristotelian.protocols.stage_encoders import write_encoders

    write_encoders(outputs.encoders, inputs.plan, inputs.features, inputs.selection, **snakemake.params.settings)
