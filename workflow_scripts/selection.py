from pathlib import Path

from aristotelian.pipeline.job import job
from aristotelian.protocols.selection import write_selection

with job(snakemake.log, snakemake.input, snakemake.params.code) as inputs:
    write_selection(Path(snakemake.output[0]), **inputs, **snakemake.params.settings)
