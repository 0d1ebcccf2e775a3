rule raw_file:
    """One raw file, from the mirror or its publisher. Compute nodes often have no network."""
    output:
        PATHS["download"],
    log:
        f"{LOGS}/download/{{source}}/{{file}}.log",
    wildcard_constraints:
        source=r"\w+",
        file=one_of(Path(path).name for node in GRAPH.nodes.values() for path in node.inputs.get("raw", [])),
    priority: 5  # Another study may be waiting for it.
    localrule: True
    threads: 1
    resources:
        connections=1,
        mem_mb=memory_of("download"),
        runtime=runtime_of("download"),
    params:
        settings=lambda wildcards: {"name": f"{wildcards.source}/{wildcards.file}"},
    run:
        run_job(rule, input, output, params, log, threads, resources)


rule image_store:
    """A dataset's images, readable one at a time."""
    input:
        unpack(inputs_of("store")),
    output:
        PATHS["store"],
    log:
        f"{LOGS}/image_store/{{dataset}}/{{key}}.log",
    priority: 5
    threads: 1
    resources:
        mem_mb=memory_of("store"),
        runtime=runtime_of("store"),
    params:
        settings=settings_of("store"),
        code=code_of("store"),
    run:
        run_job(rule, input, output, params, log, threads, resources)


rule sampling_plan:
    """The images, trials and episodes of one role."""
    input:
        unpack(inputs_of("plan")),
    output:
        PATHS["plan"],
    log:
        f"{LOGS}/sampling_plan/{{dataset}}/{{role}}-{{split}}/{{key}}.log",
    threads: 1
    resources:
        mem_mb=memory_of("plan"),
        runtime=runtime_of("plan"),
    params:
        settings=settings_of("plan"),
        code=code_of("plan"),
    run:
        run_job(rule, input, output, params, log, threads, resources)
