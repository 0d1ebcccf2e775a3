from pathlib import Path

from aristotelian.pipeline.job import job
from aristotelian.protocols.episodic import write_episodic

with job(snakemake.log, snakemake.input, snakemake.params.code) as inputs:
    write_episodic(Path(snakemake.output[0]), **inputs, **snakemake.params.settings)
