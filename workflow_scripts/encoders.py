from pathlib import Path

from snakemake.script import snakemake

from aristotelian.protocols.encoders import write_encoders
from aristotelian.pipeline.job import job

with job(snakemake.log, snakemake.input, snakemake.params.code) as inputs:
    write_encoders(Path(snakemake.output[0]), **inputs, **snakemake.params.settings)
