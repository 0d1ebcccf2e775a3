rule csv:
    """Render one result from the stored scores. The rules below do the same for the other kinds of result."""
    input:
        unpack(result_inputs),
    output:
        result_outputs("csv"),
    log:
        f"{LOGS}/report/{{result}}.log",
    wildcard_constraints:
        result=results_of("csv"),
    threads: 1
    resources:
        mem_mb=memory_of("result"),
        runtime=runtime_of("result"),
    params:
        node=lambda wildcards: RESULT_NODES[wildcards.result],
    run:
        run_job(rule, input, output, params, log, threads, resources)


use rule csv as table with:
    output:
        result_outputs("table"),
    wildcard_constraints:
        result=results_of("table"),


use rule csv as figure with:
    output:
        result_outputs("figure"),
    wildcard_constraints:
        result=results_of("figure"),


use rule csv as metrics with:
    output:
        result_outputs("metrics"),
    wildcard_constraints:
        result=results_of("metrics"),


use rule csv as provenance with:
    output:
        result_outputs("provenance"),
    wildcard_constraints:
        result=results_of("provenance"),


use rule csv as page with:
    output:
        result_outputs("page"),
    wildcard_constraints:
        result=results_of("page"),
