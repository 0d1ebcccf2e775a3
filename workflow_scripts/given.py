"""Embed altered copies of some images, or the names of the classes."""

from aristotelian.study.jobs.job import job

with job(snakemake) as (inputs, outputs):
    from aristotelian.features.given import write_given

    write_given(outputs.given, inputs.store, inputs.plan, inputs.weights, **snakemake.params.settings)
