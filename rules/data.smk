rule raw_file:
    """Download one raw file from the mirror or its publisher. It runs here, since compute nodes often have no network."""
    output:
        raw="data/raw/{source}/{file}",
        receipt="data/raw/{source}/{file}.sha256",
    log:
        f"{WORK}/logs/raw_file/{{source}}/{{file}}.log",
    benchmark:
        f"{WORK}/benchmarks/raw_file/{{source}}/{{file}}.tsv"
    wildcard_constraints:
        source=r"\w+",
        file=one_of(node.wildcards["file"] for node in RUN.graph.nodes.values() if node.rule == "raw_file"),
    priority: 5
    localrule: True
    threads: 1
    resources:
        connections=1,
        mem_mb=memory,
        runtime=minutes,
    params:
        settings=settings,
    script:
        "../workflow_scripts/raw_file.py"


rule image_store:
    """Store a dataset's images so that they can be read one at a time."""
    input:
        raw=output_of("raw_file"),
        receipts=receipts,
        class_splits=shipped("class_splits"),
        outdated=rerun_if_outdated,
    output:
        index="data/images/{dataset}/{key}/index.parquet",
        pixels=touch("data/images/{dataset}/{key}/pixels.bin"),
    log:
        f"{WORK}/logs/image_store/{{dataset}}/{{key}}.log",
    benchmark:
        f"{WORK}/benchmarks/image_store/{{dataset}}/{{key}}.tsv"
    priority: 5
    threads: 1
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        settings=settings,
        code=code,
    script:
        "../workflow_scripts/image_store.py"


rule sampling_plan:
    """Draw the images, trials and episodes of the sweep or of one protocol."""
    input:
        store=output_of("image_store"),
        outdated=rerun_if_outdated,
    output:
        plan=f"{WORK}/plans/{{dataset}}/{{experiment}}-{{split}}/{{key}}.safetensors",
    log:
        f"{WORK}/logs/sampling_plan/{{dataset}}/{{experiment}}-{{split}}/{{key}}.log",
    benchmark:
        f"{WORK}/benchmarks/sampling_plan/{{dataset}}/{{experiment}}-{{split}}/{{key}}.tsv"
    threads: 1
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        settings=settings,
        code=code,
    script:
        "../workflow_scripts/sampling_plan.py"
