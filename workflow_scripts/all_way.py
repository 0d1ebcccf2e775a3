from pathlib import Path

from aristotelian.pipeline.job import job
from aristotelian.protocols.all_way import write_all_way

with job(snakemake.log, snakemake.input, snakemake.params.code) as inputs:
    write_all_way(Path(snakemake.output[0]), **inputs, **snakemake.params.settings)
