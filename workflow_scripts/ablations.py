from pathlib import Path

from aristotelian.comparison.ablations import write_ablations
from aristotelian.pipeline.job import job

with job(snakemake.log, snakemake.input, snakemake.params.code) as inputs:
    write_ablations(Path(snakemake.output[0]), **inputs, **snakemake.params.settings)
