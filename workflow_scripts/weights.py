from pathlib import Path

from aristotelian.backbones.weights import write_receipt
from aristotelian.pipeline.job import job

with job(snakemake.log, snakemake.input, {}) as inputs:
    write_receipt(Path(snakemake.output[0]), **inputs, **snakemake.params.settings)
