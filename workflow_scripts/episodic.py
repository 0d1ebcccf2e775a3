"""Score the paper's method in few-shot episodes."""

from aristotelian.study.jobs.job import job

with job(snakemake) as (inputs, outputs):
    from aristotelian.protocols.paper_method import write_paper_scores

    write_paper_scores(
        outputs.scores, inputs.plan, inputs.features, inputs.encoders or None, **snakemake.params.settings
    )
