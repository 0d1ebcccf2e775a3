from pathlib import Path

from snakemake.script import snakemake

from aristotelian.protocols.sweep import write_sweep
from aristotelian.pipeline.job import job

with job(snakemake.log, snakemake.input, snakemake.params.code) as inputs:
    write_sweep(Path(snakemake.output[0]), **inputs, **snakemake.params.settings)
