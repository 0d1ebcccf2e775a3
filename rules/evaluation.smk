rule all_way:
    """Score each stage and metric on all classes at once, in each trial."""
    input:
        plan=output_of("sampling_plan"),
        features=output_of("extract"),
        encoders=output_of("encoders"),
        outdated=rerun_if_outdated,
    output:
        scores=f"{WORK}/all_way/{{dataset}}/{{backbone}}/{{key}}.parquet",
    log:
        f"{WORK}/logs/all_way/{{dataset}}/{{backbone}}/{{key}}.log",
    benchmark:
        f"{WORK}/benchmarks/all_way/{{dataset}}/{{backbone}}/{{key}}.tsv"
    threads: 1
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        settings=settings,
        code=code,
    script:
        "../workflow_scripts/all_way.py"


rule episodic:
    """Score each stage and metric in each few-shot episode.

    `episodic.every_layer` adds a second job, which has no encoders and scores Stage 1 at every layer.
    """
    input:
        plan=output_of("sampling_plan"),
        features=output_of("extract"),
        encoders=output_of("encoders"),
        outdated=rerun_if_outdated,
    output:
        scores=f"{WORK}/episodic/{{dataset}}/{{backbone}}/{{key}}.parquet",
    log:
        f"{WORK}/logs/episodic/{{dataset}}/{{backbone}}/{{key}}.log",
    benchmark:
        f"{WORK}/benchmarks/episodic/{{dataset}}/{{backbone}}/{{key}}.tsv"
    threads: 1
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        settings=settings,
        code=code,
    script:
        "../workflow_scripts/episodic.py"


rule tied_layers:
    """Score each stage in the same episodes at every layer that the sweep cannot tell from its best.

    Under `aristotelian run --committed-choices` it reads the sweep in scores/ instead of running one.
    """
    input:
        plan=output_of("sampling_plan"),
        features=output_of("extract"),
        sweep=output_of("sweep"),
        committed_sweep=shipped("committed_sweep"),
        outdated=rerun_if_outdated,
    output:
        scores=f"{WORK}/episodic/{{dataset}}/{{backbone}}/tied_layers/{{key}}.parquet",
    log:
        f"{WORK}/logs/tied_layers/{{dataset}}/{{backbone}}/{{key}}.log",
    benchmark:
        f"{WORK}/benchmarks/tied_layers/{{dataset}}/{{backbone}}/{{key}}.tsv"
    threads: 1
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        settings=settings,
        code=code,
    script:
        "../workflow_scripts/tied_layers.py"
