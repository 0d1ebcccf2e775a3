from pathlib import Path

from snakemake.script import snakemake

from aristotelian.protocols.selection import write_selection
from aristotelian.pipeline.job import job

with job(snakemake.log, snakemake.input, snakemake.params.code) as inputs:
    write_selection(Path(snakemake.output[0]), **inputs, **snakemake.params.settings)
