from pathlib import Path

from aristotelian.pipeline.job import job
from aristotelian.protocols.sampling import write_plan

with job(snakemake.log, snakemake.input, snakemake.params.code) as inputs:
    write_plan(Path(snakemake.output[0]), **inputs, **snakemake.params.settings)
