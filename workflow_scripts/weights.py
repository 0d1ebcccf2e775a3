"""Download a backbone's weights, and write their receipt."""

from aristotelian.study.jobs.job import job

with job(snakemake) as (inputs, outputs):
    from aristotelian.backbones.receipt import write_receipt

    write_receipt(outputs.receipt, **snakemake.params.settings)
