rule sweep:
    """Score every layer, stage and size on a small sample."""
    input:
        unpack(inputs_of("sweep")),
    output:
        PATHS["sweep"],
    log:
        f"{LOGS}/sweep/{{dataset}}/{{backbone}}/{{key}}.log",
    threads: threads_to_sweep
    resources:
        mem_mb=memory_of("sweep"),
        runtime=runtime_of("sweep"),
    params:
        settings=settings_of("sweep"),
        code=code_of("sweep"),
    run:
        run_job(rule, input, output, params, log, threads, resources)


rule selection:
    """Choose each stage's layer and sizes: the sweep's best, or those that the config fixes."""
    input:
        unpack(inputs_of("selection")),
    output:
        PATHS["selection"],
    log:
        f"{LOGS}/selection/{{dataset}}/{{backbone}}/{{key}}.log",
    threads: 1
    resources:
        mem_mb=memory_of("selection"),
        runtime=runtime_of("selection"),
    params:
        settings=settings_of("selection"),
        code=code_of("selection"),
    run:
        run_job(rule, input, output, params, log, threads, resources)
