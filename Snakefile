# Aristotelian Manifolds, from downloads to tables. See docs/researcher/workflow.md.

from snakemake.utils import min_version

min_version("9.27")


include: "rules/imports.smk"
include: "rules/config.smk"
include: "rules/common.smk"
include: "rules/resources.smk"
include: "rules/locks.smk"
include: "rules/jobs.smk"
include: "rules/hooks.smk"
include: "rules/data.smk"
include: "rules/features.smk"
include: "rules/sweep.smk"
include: "rules/encoders.smk"
include: "rules/evaluation.smk"
include: "rules/comparison.smk"
include: "rules/report.smk"


# Every table and figure of the study.
rule report:
    default_target: True
    input:
        RESULT_FILES,


rule scores:
    """The scores of the sweep, both protocols and any comparison."""
    input:
        STAGE_FILES["scores"],


rule features:
    """Every feature set: all the work that needs a backbone."""
    input:
        STAGE_FILES["features"],


rule download:
    """The study's data and weights, after which it runs with no network."""
    input:
        STAGE_FILES["download"],
