rule all_way:
    """Score each stage and metric on all classes at once, in each trial."""
    input:
        unpack(inputs_of("all_way")),
    output:
        PATHS["all_way"],
    log:
        f"{LOGS}/all_way/{{dataset}}/{{backbone}}/{{key}}.log",
    threads: 1
    resources:
        mem_mb=memory_of("all_way"),
        runtime=runtime_of("all_way"),
    params:
        settings=settings_of("all_way"),
        code=code_of("all_way"),
    run:
        run_job(rule, input, output, params, log, threads, resources)


rule episodic:
    """Score each stage and metric in each few-shot episode. Without encoders, score Stage 1 at every layer."""
    input:
        unpack(inputs_of("episodic")),
    output:
        PATHS["episodic"],
    log:
        f"{LOGS}/episodic/{{dataset}}/{{backbone}}/{{key}}.log",
    threads: 1
    resources:
        mem_mb=memory_of("episodic"),
        runtime=runtime_of("episodic"),
    params:
        settings=settings_of("episodic"),
        code=code_of("episodic"),
    run:
        run_job(rule, input, output, params, log, threads, resources)
