"""Download and verify one raw file."""

from aristotelian.study.jobs.job import job

with job(snakemake) as (inputs, outputs):
    from aristotelian.datasets.download.fetch import download

    download(outputs.raw, **snakemake.params.settings)
