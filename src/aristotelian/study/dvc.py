"""Generate a study's `dvc.yaml`. Each stage runs one Snakemake target, and Snakemake decides which jobs to run.

A stage may therefore list more dependencies than it needs, which costs a few seconds. It must never list fewer.
"""

import json
import os
import shlex
from collections import defaultdict
from pathlib import Path

import jinja2

from aristotelian.report.catalog import result_named
from aristotelian.study.config import scope
from aristotelian.study.config.schema import Study
from aristotelian.study.dag.graph import Graph
from aristotelian.study.dag.result_nodes import result_files, result_nodes
from aristotelian.study.dag.steps import STEPS
from aristotelian.study.methods.imports import PACKAGE, is_library

_CODE = "src/aristotelian"
# The files of a clone that enter each stage's keys. The rules and scripts do not.
_SOURCES = {"features": [_CODE, "data/splits"], "scores": [_CODE], "report": [_CODE, "data/published"]}
# The first line of the `dvc.yaml` in a user's own folder.
OWN_NOTE = "Run it with `dvc repro`. After a new name or method file, write it again with `aristotelian pipeline`."
_TEMPLATE = """\
# {{ note }}
# Outs persist, because Snakemake keeps what is still right.
{% if always_changed %}
# DVC cannot see an upgrade of the package or a change in your own files, so it always asks Snakemake.
{% endif %}
stages:
{% for stage, outs in stages %}
  {{ stage }}:
    cmd: {{ (command ~ " " ~ stage) | text }}
{% if root != "." %}
    wdir: {{ root }}
{% endif %}
{% if always_changed %}
    always_changed: true
{% endif %}
    params:
      - {{ config | text }}:
{% if sources or not loop.first %}
    deps:
{% set upstream = [] if loop.first else loop.previtem[1] %}
{% set code = sources.get(stage, []) + (methods if stage == "scores" else []) %}
{% for path in code + upstream + (committed if loop.last else []) %}
      - {{ path | text }}
{% endfor %}
{% endif %}
    outs:
{% for path in outs %}
      - {{ path | text }}: { persist: true{{ ", cache: false" if in_git and stage == "report" else "" }} }
{% endfor %}
{% endfor %}
{% if metrics %}
metrics:
  - {{ metrics | text }}
{% endif %}
{% if sweep or figures %}
plots:
{% endif %}
{% if sweep %}
  - {{ sweep | text }}: { template: scatter, x: depth, y: accuracy, title: Every setting of the sweep }
{% endif %}
{% for path in figures %}
  - {{ path | text }}
{% endfor %}
"""


def kept_folders(graph: Graph, comparison: bool) -> dict[str, list[str]]:
    """List the folders that DVC keeps for each stage before the report, with or without those of a `comparison`."""
    stages = defaultdict(list)
    for step in STEPS.values():
        if step.stage and (comparison or not step.comparison):
            stages[step.stage].append(f"{graph.workdir}/{step.folder}")
    return {stage: list(dict.fromkeys(folders)) for stage, folders in stages.items()}


def method_files(study: Study) -> list[str]:
    """List the files of the user's methods, and of the code that those import, that lie below the working folder."""
    files = [path for method in scope.methods(study) for path in method.dependencies().files.values()]
    own = [
        path for path in map(Path.resolve, files) if not (is_library(path) or path.is_relative_to(PACKAGE.resolve()))
    ]
    return sorted({path.relative_to(Path.cwd()).as_posix() for path in own if path.is_relative_to(Path.cwd())})


def untracked_methods(graph: Graph, config: str) -> list[str]:
    """List the `method_files` that the working folder's `dvc.yaml` lacks, if that runs the study in `config`."""
    path = Path("dvc.yaml")
    text = path.read_text(encoding="utf-8", errors="replace") if path.is_file() else ""
    if f"aristotelian run {shlex.quote(config)} " not in text:
        return []
    listed = {line.strip().removeprefix("- ").strip("\"'") for line in text.splitlines()}
    return [file for file in method_files(graph.study) if file not in listed]


def pipeline(graph: Graph, config: str, directory: str, *, note: str, in_checkout: bool, in_git: bool = True) -> str:
    """Give the text of the `dvc.yaml` in `directory`, which like `config` is relative to where the study runs.

    `in_checkout` says that the study runs in a clone, so that DVC can watch the code. `in_git` says that git keeps the
    results, and not DVC's cache.
    """
    study, root = graph.study, os.path.relpath(".", directory)
    graph = Graph(study, graph.basedir, outline=True)  # No key is needed here, so no dataset's folder has to exist yet.
    nodes = result_nodes(graph)
    files = {name: result_files(graph, name) for name in nodes}
    committed = [os.path.relpath(path, graph.basedir) for node in nodes.values() for path in node.inputs["committed"]]
    # DVC resolves the paths of metrics and plots from the folder of `dvc.yaml`.
    first = {name: Path(root, paths[0]).as_posix() for name, paths in files.items()}
    # A user's study may gain a comparison later.
    stages = kept_folders(graph, bool(study.comparison.methods) or not in_checkout)
    # DVC forbids overlapping outputs. The paper's `results/` contains the other studies' folders, so list its files.
    folder = scope.results_folder(study).as_posix()
    stages["report"] = [path for paths in files.values() for path in paths] if folder == "results" else [folder]
    # DVC cannot watch the user's own images or weights, or the libraries that their methods import.
    own = any(scope.resolution(study, name) is None for name in scope.datasets(study))
    own = own or any(scope.backbone_spec(study, name).weights_kind == "folder" for name in scope.all_backbones(study))
    own = own or any(method.folder for method in scope.methods(study))
    environment = jinja2.Environment(trim_blocks=True, undefined=jinja2.StrictUndefined)
    environment.filters["text"] = lambda text: json.dumps(text, ensure_ascii=False)
    return environment.from_string(_TEMPLATE).render(
        note=note,
        stages=list(stages.items()),
        command=f"aristotelian run {shlex.quote(config)}",
        config=config,
        root=root,
        sources=_SOURCES if in_checkout else {},
        methods=method_files(study),
        committed=committed if in_checkout else [],
        always_changed=own or not in_checkout,
        in_git=in_git,
        metrics=first.get("metrics"),
        sweep=first.get("sweep"),
        figures=[path for name, path in first.items() if result_named(name).kind == "figure"],
    )
