rule weights:
    """Bring a backbone's weights into the Hub's cache, and note their revision."""
    output:
        PATHS["weights"],
    log:
        f"{LOGS}/weights/{{backbone}}/{{key}}.log",
    priority: 10
    localrule: True
    resources:
        connections=1,
    params:
        settings=settings_of("weights"),
    script:
        "../workflow_scripts/weights.py"


rule extract:
    """Every layer's features for one part of a plan.

    The manifest is the one declared output, because Snakemake deletes those of a killed job. The shards lie
    beside it, and a rerun verifies and keeps them.
    """
    input:
        unpack(inputs_of("features")),
    output:
        PATHS["features"],
    log:
        f"{LOGS}/extract/{{dataset}}/{{backbone}}/{{role}}-{{split}}/{{key}}-part{{part}}.log",
    # One at a time: jobs that share the cores or the GPU are slower together than in turn.
    threads: lambda wildcards: workflow.cores
    params:
        settings=settings_of("features"),
        code=code_of("features"),
    script:
        "../workflow_scripts/extract.py"
