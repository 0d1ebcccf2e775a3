rule table:
    """Render one table from the stored scores. The rules below do the same for the other kinds of result.

    A result's name holds no key, so its stamp records what it was made from. report/catalog.py says which scores it
    reads. Only the page reads other `results`. `committed` has our own episodes from scores/, for Tables 3 and 4.
    """
    input:
        scores=output_of("sweep", "all_way", "episodic", "tied_layers", "method", "ablations", "alignment"),
        results=output_of("table", "figure", "csv", "metrics", "provenance"),
        published=shipped("published"),
        committed=shipped("committed"),
        outdated=rerun_if_outdated,
    output:
        csv=shown(f"{RESULTS}/{{result}}.csv", "Tables"),
        md=shown(f"{RESULTS}/{{result}}.md", "Tables"),
        tex=f"{RESULTS}/{{result}}.tex",
        stamp=f"{WORK}/stamps/{{result}}.json",
    log:
        f"{WORK}/logs/report/{{result}}.log",
    benchmark:
        f"{WORK}/benchmarks/report/{{result}}.tsv"
    wildcard_constraints:
        result=results_of("table"),
    localrule: True
    threads: 1
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        settings=settings,
        code=code,
        key=lambda wildcards: node_of(wildcards).key,
        title=lambda wildcards: results_for(STUDY)[wildcards.result].title,
    script:
        "../workflow_scripts/render.py"


use rule table as figure with:
    output:
        png=shown(f"{RESULTS}/{{result}}.png", "Figures"),
        pdf=f"{RESULTS}/{{result}}.pdf",
        stamp=f"{WORK}/stamps/{{result}}.json",
    wildcard_constraints:
        result=results_of("figure"),
    localrule: True


use rule table as csv with:
    output:
        csv=shown(f"{RESULTS}/{{result}}.csv", "Scores"),
        stamp=f"{WORK}/stamps/{{result}}.json",
    wildcard_constraints:
        result=results_of("csv"),
    localrule: True


use rule table as metrics with:
    output:
        json=f"{RESULTS}/{{result}}.json",
        stamp=f"{WORK}/stamps/{{result}}.json",
    wildcard_constraints:
        result=results_of("metrics"),
    localrule: True


use rule table as provenance with:
    output:
        json=shown(f"{RESULTS}/{{result}}.json", "Provenance"),
        stamp=f"{WORK}/stamps/{{result}}.json",
    wildcard_constraints:
        result=results_of("provenance"),
    localrule: True


use rule table as page with:
    output:
        html=shown(f"{RESULTS}/{{result}}.html", "Summary"),
        stamp=f"{WORK}/stamps/{{result}}.json",
    wildcard_constraints:
        result=results_of("page"),
    localrule: True
