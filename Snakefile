# Aristotelian Manifolds, from downloads to tables. See docs/researcher/workflow.md.

from snakemake.utils import min_version

min_version("9.27")


include: "rules/config.smk"
include: "rules/common.smk"
include: "rules/resources.smk"
include: "rules/hooks.smk"
include: "rules/data.smk"
include: "rules/features.smk"
include: "rules/sweep.smk"
include: "rules/encoders.smk"
include: "rules/evaluation.smk"
include: "rules/comparison.smk"
include: "rules/report.smk"


rule report:
    """Make every table and figure of the study."""
    default_target: True
    input:
        results=files_of("report"),


rule scores:
    """Make the scores of the sweep, both protocols and any comparison."""
    input:
        scores=files_of("scores"),


rule features:
    """Make every feature set, which is all the work that needs a backbone."""
    input:
        features=files_of("features"),


rule download:
    """Get the study's data and weights, after which it runs with no network."""
    input:
        downloads=files_of("download"),
