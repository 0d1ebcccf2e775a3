rule tidy_scores:
    """One role's scores, gathered for people. No rule reads them."""
    input:
        unpack(result_inputs),
    output:
        f"{RESULTS_FOLDER}/{{result}}.csv",
    log:
        f"{LOGS}/report/{{result}}.log",
    wildcard_constraints:
        result=results_of("tidy"),
    params:
        node=lambda wildcards: RESULT_NODES[wildcards.result],
    script:
        "../workflow_scripts/report.py"


use rule tidy_scores as table with:
    output:
        [f"{RESULTS_FOLDER}/{{result}}.{suffix}" for suffix in SUFFIXES["table"]],
    wildcard_constraints:
        result=results_of("table"),


use rule tidy_scores as figure with:
    output:
        [f"{RESULTS_FOLDER}/{{result}}.{suffix}" for suffix in SUFFIXES["figure"]],
    wildcard_constraints:
        result=results_of("figure"),
