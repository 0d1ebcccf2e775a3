# The study's graph of keyed files, and the functions by which each rule looks up its inputs and settings there.

import re
import sys
from functools import cache
from pathlib import Path

from aristotelian.backbones.catalog import as_folder
from aristotelian.study.config import scope
from aristotelian.study.config.packaged import study_argument
from aristotelian.study.dag.graph import Graph
from aristotelian.study.jobs.job import stopping
from aristotelian.study.dag.pieces import from_committed_choices
from aristotelian.study.dag.raw_data import check_raw_data
from aristotelian.study.dag.result_nodes import result_files, result_nodes, staleness_marker
from aristotelian.study.dag.targets import stage_files
from aristotelian.report.catalog import SUFFIXES, explain_absence, results_for

with stopping():
    GRAPH = Graph(STUDY, Path(workflow.basedir))
    RESULT_NODES = result_nodes(GRAPH)
    STAGE_FILES = stage_files(GRAPH)
    # No result needs these files. They are made only when `aristotelian run --committed-choices` asks for them.
    from_committed_choices(GRAPH)

PATHS = GRAPH.patterns
LOGS = f"{GRAPH.workdir}/logs"
RESULTS_FOLDER = scope.results_folder(STUDY).as_posix()

RESULT_FILES = [path for name in RESULT_NODES for path in result_files(GRAPH, name)]


def one_of(names):
    return "|".join(map(re.escape, sorted(set(names)))) or "(?!)"


# A cluster job reads the config again when it starts. If that was edited meanwhile, the job's key is no
# longer among these, so it fails where it would have stored a wrong result under the old key.
wildcard_constraints:
    key=one_of(node.key for node in GRAPH.nodes.values()),
    dataset=one_of(scope.datasets(STUDY)),
    backbone=one_of(map(as_folder, scope.backbones(STUDY))),
    role="sweep|all_way|episodic",
    split="validation|test",
    part=r"\d+",


def node_of(step, wildcards):
    return GRAPH.nodes[PATHS[step].format(**wildcards)]


def stop_if_raw_data_changed():
    with stopping():
        check_raw_data(GRAPH, study_argument(Path(workflow.configfiles[0])))


@cache
def check_raw_data_once():
    """Input functions call this, because Snakemake skips `onstart` when it finds nothing to do.

    Downloads have no input function and `--unlock` builds no DAG, so both still work when the raw data has changed.
    """
    if workflow.is_main_process:
        stop_if_raw_data_changed()


def ancient_inputs(inputs, done):
    """Keep Snakemake from remaking an output that is `done`, whatever the dates of its inputs.

    Its inputs are marked `ancient`, and missing ones are left out unless the user forces a rerun. The inputs of a
    missing output stay unmarked, because Snakemake would not schedule it after a rerun of an `ancient` input.
    """
    inputs = {name: paths for name, paths in inputs.items() if paths}
    if not done:
        return inputs
    settings = workflow.dag_settings
    forcing = settings.forceall or settings.forcerun or settings.forcetargets
    return {
        name: ancient(paths)
        for name, paths in inputs.items()
        if forcing or all(Path(path).exists() for path in ([paths] if isinstance(paths, str) else paths))
    }


def inputs_of(step):
    def inputs(wildcards):
        check_raw_data_once()
        node = node_of(step, wildcards)
        return ancient_inputs(node.inputs, done=Path(node.path).exists())

    return inputs


def settings_of(step):
    return lambda wildcards: node_of(step, wildcards).settings


def code_of(step):
    return lambda wildcards: node_of(step, wildcards).code


def result_inputs(wildcards):
    if wildcards.result not in RESULT_NODES:
        sys.exit(f"Stopped: {explain_absence(STUDY, wildcards.result)}")
    check_raw_data_once()
    node = RESULT_NODES[wildcards.result]
    marker = staleness_marker(node, [Path(path) for path in result_files(GRAPH, wildcards.result)])
    return ancient_inputs(node.inputs, done=not marker) | ({"marker": marker} if marker else {})


def result_outputs(kind):
    return [f"{RESULTS_FOLDER}/{{result}}.{suffix}" for suffix in SUFFIXES[kind]]


def results_of(kind):
    return one_of(name for name, result in results_for(STUDY).items() if result.kind == kind)
