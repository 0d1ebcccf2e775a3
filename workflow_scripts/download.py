from pathlib import Path

from aristotelian.datasets.download import download
from aristotelian.pipeline.job import job

with job(snakemake.log, snakemake.input, {}) as inputs:
    download(Path(snakemake.output[0]), **inputs, **snakemake.params.settings)
