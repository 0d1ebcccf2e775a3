from pathlib import Path

from aristotelian.pipeline.job import job
from aristotelian.comparison.alignment import write_alignment

with job(snakemake.log, snakemake.input, snakemake.params.code) as inputs:
    write_alignment(Path(snakemake.output[0]), **inputs, **snakemake.params.settings)
