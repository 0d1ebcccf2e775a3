rule method:
    """Score one entry of comparison.methods on a protocol's trials or episodes.

    An entry with `choose` has two jobs. The first scores every candidate on validation data, and is the second's `method`.
    """
    input:
        plan=output_of("sampling_plan"),
        features=output_of("extract"),
        given=output_of("given"),
        method=output_of("method"),
        outdated=rerun_if_outdated,
    output:
        scores=f"{WORK}/methods/{{dataset}}/{{backbone}}/{{key}}.parquet",
    log:
        f"{WORK}/logs/method/{{dataset}}/{{backbone}}/{{key}}.log",
    benchmark:
        f"{WORK}/benchmarks/method/{{dataset}}/{{backbone}}/{{key}}.tsv"
    threads: 1
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        settings=settings,
        code=code,
    script:
        "../workflow_scripts/method.py"


rule ablations:
    """Score the paper's method with one setting changed at a time."""
    input:
        plan=output_of("sampling_plan"),
        features=output_of("extract"),
        selection=output_of("selection"),
        outdated=rerun_if_outdated,
    output:
        scores=f"{WORK}/ablations/{{dataset}}/{{backbone}}/{{key}}.parquet",
    log:
        f"{WORK}/logs/ablations/{{dataset}}/{{backbone}}/{{key}}.log",
    benchmark:
        f"{WORK}/benchmarks/ablations/{{dataset}}/{{backbone}}/{{key}}.tsv"
    threads: 1
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        settings=settings,
        code=code,
    script:
        "../workflow_scripts/ablations.py"


rule alignment:
    """Compute the linear CKA of a backbone's layers with each other, and with those of backbones listed earlier."""
    input:
        plan=output_of("sampling_plan"),
        features=output_of("extract"),
        outdated=rerun_if_outdated,
    output:
        scores=f"{WORK}/alignments/{{dataset}}/{{backbone}}/{{key}}.parquet",
    log:
        f"{WORK}/logs/alignment/{{dataset}}/{{backbone}}/{{key}}.log",
    benchmark:
        f"{WORK}/benchmarks/alignment/{{dataset}}/{{backbone}}/{{key}}.tsv"
    threads: 1
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        settings=settings,
        code=code,
    script:
        "../workflow_scripts/alignment.py"
