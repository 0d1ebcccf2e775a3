from pathlib import Path

from snakemake.script import snakemake

from aristotelian.datasets.build import build_store
from aristotelian.pipeline.job import job

with job(snakemake.log, snakemake.input, {}) as inputs:
    build_store(Path(snakemake.output[0]), **inputs, **snakemake.params.settings)
