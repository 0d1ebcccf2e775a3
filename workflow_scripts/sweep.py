from pathlib import Path

from aristotelian.pipeline.job import job
from aristotelian.protocols.sweep import write_sweep

with job(snakemake.log, snakemake.input, snakemake.params.code) as inputs:
    write_sweep(Path(snakemake.output[0]), **inputs, **snakemake.params.settings)
