rule method:
    """Score one entry of comparison.methods on a protocol's trials or episodes."""
    input:
        unpack(inputs_of("method")),
    output:
        PATHS["method"],
    log:
        f"{LOGS}/method/{{dataset}}/{{backbone}}/{{key}}.log",
    threads: 1
    resources:
        mem_mb=memory_of("method"),
        runtime=runtime_of("method"),
    params:
        settings=settings_of("method"),
        code=code_of("method"),
    run:
        run_job(rule, input, output, params, log, threads, resources)


rule ablations:
    """Score the paper's method with one setting changed at a time."""
    input:
        unpack(inputs_of("ablations")),
    output:
        PATHS["ablations"],
    log:
        f"{LOGS}/ablations/{{dataset}}/{{backbone}}/{{key}}.log",
    threads: 1
    resources:
        mem_mb=memory_of("ablations"),
        runtime=runtime_of("ablations"),
    params:
        settings=settings_of("ablations"),
        code=code_of("ablations"),
    run:
        run_job(rule, input, output, params, log, threads, resources)


rule alignment:
    """Compute the linear CKA of a backbone's layers with each other, and with those of the backbones before it."""
    input:
        unpack(inputs_of("alignment")),
    output:
        PATHS["alignment"],
    log:
        f"{LOGS}/alignment/{{dataset}}/{{backbone}}/{{key}}.log",
    threads: 1
    resources:
        mem_mb=memory_of("alignment"),
        runtime=runtime_of("alignment"),
    params:
        settings=settings_of("alignment"),
        code=code_of("alignment"),
    run:
        run_job(rule, input, output, params, log, threads, resources)
