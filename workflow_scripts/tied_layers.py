"""Score the paper's method in episodes at each layer that the sweep cannot tell from its best."""

from aristotelian.study.jobs.job import job

with job(snakemake) as (inputs, outputs):
    from aristotelian.protocols.tied_layers import write_tied_layers

    sweep = inputs.sweep or inputs.committed_sweep
    write_tied_layers(outputs.scores, inputs.plan, inputs.features, sweep, **snakemake.params.settings)
