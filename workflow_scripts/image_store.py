from pathlib import Path

from aristotelian.datasets.build import build_store
from aristotelian.pipeline.job import job

with job(snakemake.log, snakemake.input, snakemake.params.code) as inputs:
    build_store(Path(snakemake.output[0]), **inputs, **snakemake.params.settings)
