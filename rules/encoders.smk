rule encoders:
    """Fit each stage's encoder (PCA and k-means) on the protocol's unlabelled images."""
    input:
        plan=output_of("sampling_plan"),
        features=output_of("extract"),
        selection=output_of("selection"),
        outdated=rerun_if_outdated,
    output:
        encoders=f"{WORK}/encoders/{{dataset}}/{{backbone}}/{{key}}.safetensors",
    log:
        f"{WORK}/logs/encoders/{{dataset}}/{{backbone}}/{{key}}.log",
    benchmark:
        f"{WORK}/benchmarks/encoders/{{dataset}}/{{backbone}}/{{key}}.tsv"
    threads: 1
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        settings=settings,
        code=code,
    script:
        "../workflow_scripts/encoders.py"
