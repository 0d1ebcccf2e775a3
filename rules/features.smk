rule weights:
    """Bring a backbone's weights into the Hub's cache, and note their revision."""
    output:
        PATHS["weights"],
    log:
        f"{LOGS}/weights/{{backbone}}/{{key}}.log",
    priority: 10
    localrule: True
    threads: 1
    resources:
        connections=1,
        mem_mb=memory_of("weights"),
        runtime=runtime_of("weights"),
    params:
        settings=settings_of("weights"),
    run:
        run_job(rule, input, output, params, log, threads, resources)


rule extract:
    """Every layer's features for one part of a plan.

    Only the manifest is declared as output, because Snakemake deletes the outputs of a killed job. The shards are
    stored beside it, and a rerun verifies and keeps them.
    """
    input:
        unpack(inputs_of("features")),
    output:
        PATHS["features"],
    log:
        f"{LOGS}/extract/{{dataset}}/{{backbone}}/{{role}}-{{split}}/{{key}}-part{{part}}.log",
    threads: threads_to_extract
    resources:
        gpu=gpus_to_extract,
        mem_mb=memory_of("features"),
        runtime=runtime_of("features"),
    params:
        settings=settings_of("features"),
        code=code_of("features"),
    run:
        run_job(rule, input, output, params, log, threads, resources)


rule extract_sd:
    """The pooling `sd` for one part of a feature set. It embeds only the shards that were stored without it."""
    input:
        unpack(inputs_of("sd")),
    output:
        PATHS["sd"],
    log:
        f"{LOGS}/extract_sd/{{dataset}}/{{backbone}}/{{role}}-{{split}}/{{key}}-part{{part}}.log",
    threads: threads_to_extract
    resources:
        gpu=gpus_to_extract,
        mem_mb=memory_of("sd"),
        runtime=runtime_of("sd"),
    params:
        settings=settings_of("sd"),
        code=code_of("sd"),
    run:
        run_job(rule, input, output, params, log, threads, resources)
