rule weights:
    """Bring a backbone's weights into the Hub's cache, and note their revision."""
    input:
        outdated=rerun_if_outdated,
    output:
        receipt="data/weights/{backbone}/{key}.json",
    log:
        f"{WORK}/logs/weights/{{backbone}}/{{key}}.log",
    benchmark:
        f"{WORK}/benchmarks/weights/{{backbone}}/{{key}}.tsv"
    priority: 10  # The Hub may refuse them, which should show before any large download.
    localrule: True
    threads: 1
    resources:
        connections=1,
        mem_mb=memory,
        runtime=minutes,
    params:
        settings=settings,
    script:
        "../workflow_scripts/weights.py"


rule extract:
    """Embed one part of a plan at every layer, into a folder of Parquet shards.

    The sweep and each protocol have their own plan, and so their own features.
    A killed job resumes at its last shard. A part whose name ends in `-sd` also has the SD over patches.
    """
    input:
        store=output_of("image_store"),
        pixels=pixels,
        plan=output_of("sampling_plan"),
        weights=output_of("weights"),
        outdated=rerun_if_outdated,
    output:
        features=directory(f"{WORK}/features/{{dataset}}/{{backbone}}/{{experiment}}-{{split}}/{{key}}/{{part}}"),
    log:
        f"{WORK}/logs/extract/{{dataset}}/{{backbone}}/{{experiment}}-{{split}}/{{key}}-{{part}}.log",
    benchmark:
        f"{WORK}/benchmarks/extract/{{dataset}}/{{backbone}}/{{experiment}}-{{split}}/{{key}}-{{part}}.tsv"
    threads: threads_to_extract
    resources:
        gpu=int(scope.may_use_gpu(STUDY)),
        mem_mb=memory,
        runtime=minutes,
    params:
        settings=settings,
        code=code,
        reusable=lambda wildcards: RUN.reusable_features(node_of(wildcards)),
    script:
        "../workflow_scripts/extract.py"


rule given:
    """Embed what an entry of comparison.methods is given: altered copies of some images, or the names of the classes."""
    input:
        store=output_of("image_store"),
        pixels=pixels,
        plan=output_of("sampling_plan"),
        weights=output_of("weights"),
        outdated=rerun_if_outdated,
    output:
        given=f"{WORK}/features/{{dataset}}/{{backbone}}/given/{{key}}.safetensors",
    log:
        f"{WORK}/logs/given/{{dataset}}/{{backbone}}/{{key}}.log",
    benchmark:
        f"{WORK}/benchmarks/given/{{dataset}}/{{backbone}}/{{key}}.tsv"
    threads: 1
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        settings=settings,
        code=code,
    script:
        "../workflow_scripts/given.py"
