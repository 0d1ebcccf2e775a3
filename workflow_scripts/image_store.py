"""Turn a dataset's raw files into its image store."""

from aristotelian.study.jobs.job import job

with job(snakemake) as (inputs, outputs):
    from aristotelian.datasets.build import build_store

    build_store(outputs.index, inputs.raw, inputs.class_splits or None, **snakemake.params.settings)
