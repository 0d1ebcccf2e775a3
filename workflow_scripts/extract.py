from pathlib import Path

from aristotelian.features.extract import extract
from aristotelian.pipeline.job import job

with job(snakemake.log, snakemake.input, snakemake.params.code) as inputs:
    extract(Path(snakemake.output[0]), **inputs, **snakemake.params.settings, threads=snakemake.threads)
