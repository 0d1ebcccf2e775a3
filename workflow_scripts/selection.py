"""Choose each stage's layer and sizes."""

from aristotelian.study.jobs.job import job

with job(snakemake) as (inputs, outputs):
    from aristotelian.protocols.selection import write_selection

    write_selection(outputs.selection, inputs.sweep or None, **snakemake.params.settings)
