from pathlib import Path

from aristotelian.pipeline.job import job
from aristotelian.protocols.encoders import write_encoders

with job(snakemake.log, snakemake.input, snakemake.params.code) as inputs:
    write_encoders(Path(snakemake.output[0]), **inputs, **snakemake.params.settings)
