"""Score one method of the comparison."""

from aristotelian.study.jobs.job import job

# A user's method may start processes of its own, which import this script again.
if __name__ == "__main__":
    with job(snakemake, warm=snakemake.params.settings["source"].is_builtin) as (inputs, outputs):
        from aristotelian.protocols.comparison import write_method

        write_method(
            outputs.scores,
            inputs.plan,
            inputs.features,
            inputs.given,
            inputs.method or None,
            **snakemake.params.settings,
        )
