rule encoders:
    """Fit each stage's encoder (PCA and k-means) on the protocol's unlabelled images."""
    input:
        unpack(inputs_of("encoders")),
    output:
        PATHS["encoders"],
    log:
        f"{LOGS}/encoders/{{dataset}}/{{backbone}}/{{key}}.log",
    threads: 1
    resources:
        mem_mb=memory_of("encoders"),
        runtime=runtime_of("encoders"),
    params:
        settings=settings_of("encoders"),
        code=code_of("encoders"),
    run:
        run_job(rule, input, output, params, log, threads, resources)
