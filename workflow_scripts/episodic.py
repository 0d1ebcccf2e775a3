from pathlib import Path

from snakemake.script import snakemake

from aristotelian.protocols.episodic import write_episodic
from aristotelian.pipeline.job import job

with job(snakemake.log, snakemake.input, snakemake.params.code) as inputs:
    write_episodic(Path(snakemake.output[0]), **inputs, **snakemake.params.settings)
