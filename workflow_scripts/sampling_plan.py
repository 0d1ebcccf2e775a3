from pathlib import Path

from snakemake.script import snakemake

from aristotelian.protocols.sampling import write_plan
from aristotelian.pipeline.job import job

with job(snakemake.log, snakemake.input, {}) as inputs:
    write_plan(Path(snakemake.output[0]), **inputs, **snakemake.params.settings)
