"""Embed one part of a plan at every layer."""

from aristotelian.study.jobs.job import job

with job(snakemake) as (inputs, outputs):
    from aristotelian.features.extract import extract

    extract(
        outputs.features,
        inputs.store,
        inputs.plan,
        inputs.weights,
        reusable=snakemake.params.reusable,
        threads=snakemake.threads,
        **snakemake.params.settings,
    )
