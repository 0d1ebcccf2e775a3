# The functions that the rules share.
#
# A path's `{key}` is a hash of the keys of its inputs, its settings and its code, so a change leads to new files.
# Keys must be known first, so `RUN.graph` (src/aristotelian/study/dag/) has a node for each job that the study can run.
# These functions look a job's node up by its wildcards, and give its inputs and params.

import re
from pathlib import Path

from aristotelian.backbones.catalog import as_folder
from aristotelian.report.catalog import SUFFIXES, results_for
from aristotelian.study.config import scope
from aristotelian.study.dag.status import pixels_of
from aristotelian.study.dag.steps import STEPS
from aristotelian.study.dag.targets import target_files
from aristotelian.study.run import Run


def forced():
    """List our rules and the files that `-R`, `-f` or `-F` names. A workflow that imports ours may rename the rules."""
    asked = workflow.dag_settings
    named = [*asked.forcerun, *(asked.targets if asked.forcetargets else ())]
    ours = [name for name in (*STEPS, *SUFFIXES) if hasattr(rules, name)]
    ours = [name for name in ours if asked.forceall or getattr(rules, name).rule.name in named]
    return [*ours, *(Path(name).as_posix() for name in named if "/" in name)] if workflow.is_main_process else []


with stopping():
    RUN = Run(
        STUDY,
        CONFIG_FILES,
        Path(str(workflow.current_basedir)).parent,
        forced,
        on_disk=not workflow.storage_settings.default_storage_provider,
        in_charge=workflow.is_main_process,
    )

WORK = f"data/studies/{STUDY.name}"
RESULTS = scope.results_folder(STUDY).as_posix()


def one_of(names):
    return "|".join(map(re.escape, sorted(set(names)))) or "(?!)"


# A cluster job reads the config again when it starts. If that was edited meanwhile, the job's key is no
# longer among these, so it fails where it would have stored a wrong result under the old key.
wildcard_constraints:
    key=one_of(node.key for node in RUN.graph.nodes.values()),
    dataset=one_of(scope.datasets(STUDY)),
    backbone=one_of(map(as_folder, scope.all_backbones(STUDY))),
    experiment="sweep|all_way|episodic",
    split="validation|test",
    part=rf"part\d+of{STUDY.parts}(-sd)?",


def node_of(wildcards):
    with stopping():
        return RUN.node(wildcards)


def output_of(*rules):
    """Make an input function that gives the files which the job needs from any of these rules.

    It adds no dependency of its own: it gives an input of the job's node, or an empty list if the node has none.
    """

    def paths(wildcards):
        with stopping():
            found = RUN.input(node := node_of(wildcards), rules)
        # git and DVC set dates as they please, and these must not make Snakemake repeat a finished job.
        return ancient(found) if RUN.status.is_done(node) else found

    return paths


def shipped(name):
    """Make an input function for files that come with the workflow. Their content is part of the job's key."""
    return lambda wildcards: local(ancient(node_of(wildcards).inputs.get(name, [])))


def rerun_if_outdated(wildcards):
    """Give an input that is newer than the job's output, if that is damaged or was made under another key."""
    node = node_of(wildcards)
    path = RUN.newer_input(node) or []
    return local(ancient(path) if RUN.status.is_done(node) else path)


def settings(wildcards):
    """Give the arguments of the script's library call."""
    return dict(node_of(wildcards).settings)


def code(wildcards):
    """Give the fingerprints of the code in the job's key. The script stops if that code has changed."""
    return dict(node_of(wildcards).code)


def files_of(target):
    """Make an input function for one of the targets in the Snakefile."""

    def paths(wildcards):
        with stopping():
            return target_files(RUN.status, target)

    return paths


def pixels(wildcards):
    """Give the pixels beside an image store's index. A store of the user's own files has none."""
    node, index = node_of(wildcards), output_of("image_store")(wildcards)
    path = pixels_of(RUN.graph.nodes[index]) if index else None
    return (ancient(path) if RUN.status.is_done(node) else path) if path else []


def receipts(wildcards):
    """Give the checksums that downloads were verified with. A raw file that the user put there has none."""
    raw = output_of("raw_file")(wildcards)
    return ancient([f"{path}.sha256" for path in raw if Path(f"{path}.sha256").exists() or not Path(path).exists()])


def results_of(kind):
    return one_of(name for name, result in results_for(STUDY).items() if result.kind == kind)


def shown(path, category):
    """Mark a result for `snakemake --report`."""
    return report(
        path,
        caption="captions/result.rst",
        category=category,
        labels={"result": "{result}", "format": Path(path).suffix[1:]},
    )
