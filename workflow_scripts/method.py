from pathlib import Path

from aristotelian.comparison.contest import write_method
from aristotelian.pipeline.job import job

with job(snakemake.log, snakemake.input, snakemake.params.code) as inputs:
    write_method(Path(snakemake.output[0]), **inputs, **snakemake.params.settings)
