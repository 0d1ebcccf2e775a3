from pathlib import Path

from snakemake.script import snakemake

from aristotelian.protocols.all_way import write_all_way
from aristotelian.pipeline.job import job

with job(snakemake.log, snakemake.input, snakemake.params.code) as inputs:
    write_all_way(Path(snakemake.output[0]), **inputs, **snakemake.params.settings)
