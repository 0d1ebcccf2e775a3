from pathlib import Path

from aristotelian.comparison.alignment import write_alignment
from aristotelian.pipeline.job import job

with job(snakemake.log, snakemake.input, snakemake.params.code) as inputs:
    write_alignment(Path(snakemake.output[0]), **inputs, **snakemake.params.settings)
