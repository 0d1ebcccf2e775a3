rule sweep:
    """Score every layer, stage and size on a small sample."""
    input:
        plan=output_of("sampling_plan"),
        features=output_of("extract"),
        outdated=rerun_if_outdated,
    output:
        scores=f"{WORK}/sweeps/{{dataset}}/{{backbone}}/{{key}}.parquet",
    log:
        f"{WORK}/logs/sweep/{{dataset}}/{{backbone}}/{{key}}.log",
    benchmark:
        f"{WORK}/benchmarks/sweep/{{dataset}}/{{backbone}}/{{key}}.tsv"
    threads: threads_to_sweep
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        settings=settings,
        code=code,
    script:
        "../workflow_scripts/sweep.py"


rule selection:
    """Choose each stage's layer and sizes: the sweep's best, or those that the config fixes.

    With a fixed layer, or under `aristotelian run --committed-choices`, it has no sweep and takes them from `settings`.
    """
    input:
        sweep=output_of("sweep"),
        outdated=rerun_if_outdated,
    output:
        selection=f"{WORK}/selections/{{dataset}}/{{backbone}}/{{key}}.json",
    log:
        f"{WORK}/logs/selection/{{dataset}}/{{backbone}}/{{key}}.log",
    benchmark:
        f"{WORK}/benchmarks/selection/{{dataset}}/{{backbone}}/{{key}}.tsv"
    threads: 1
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        settings=settings,
        code=code,
    script:
        "../workflow_scripts/selection.py"
