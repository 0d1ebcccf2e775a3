"""`aristotelian run`: run Snakemake on the packaged workflow, in the current folder."""

import io
import os
import platform
import shlex
import subprocess
import sys
import tempfile
from argparse import Namespace
from collections.abc import Sequence
from contextlib import redirect_stderr, suppress
from itertools import chain
from pathlib import Path

from platformdirs import user_cache_path
from snakemake import cli as snakemake

from aristotelian.errors import AristotelianError
from aristotelian.study.config import scope
from aristotelian.study.config.load import read_study
from aristotelian.study.config.packaged import WORKFLOW, study_file
from aristotelian.study.dag.graph import Graph
from aristotelian.study.dag.standing_alone import keep_records
from aristotelian.study.dag.status import Status
from aristotelian.study.dag.steps import STEPS
from aristotelian.study.dag.targets import files_behind, with_pieces_expanded
from aristotelian.study.dvc import kept_folders, untracked_methods
from aristotelian.study.hooks import FORECAST_VARIABLE
from aristotelian.study.jobs.lock import hold, making_shared_files, refuse_stale_lock
from aristotelian.study.jobs.machine import count_gpus, free_memory_mb
from aristotelian.study.jobs.platforms import WINDOWS

# Snakemake's options. DVC reruns a stage whose command has changed, so they are passed outside the command.
VARIABLE = "ARISTOTELIAN_OPTIONS"
# `full` has the effect of `--verbose`.
OUTPUT_VARIABLE = "ARISTOTELIAN_OUTPUT"

_OTHER_MODES = (
    *("dryrun", "unlock", "touch", "report", "until", "omit_from", "force", "forceall", "forcerun", "directory"),
    *("dag", "rulegraph", "filegraph", "d3dag", "summary", "detailed_summary", "list_rules", "list_target_rules"),
    *("lint", "delete_all_output", "default_storage_provider"),
)
_SHARED_RULES = {rule for rule, step in STEPS.items() if not step.stage}


def main(
    study: str, targets: Sequence[str], options: Sequence[str], committed_choices: bool = False, verbose: bool = False
) -> None:
    if platform.system() == "Windows":
        raise AristotelianError(WINDOWS)
    file = study_file(study)
    graph = Graph(read_study(file), WORKFLOW)
    targets = with_pieces_expanded(graph, targets, committed_choices)
    try:
        options = [*shlex.split(os.environ.get(VARIABLE, "")), *options]
    except ValueError as error:
        raise AristotelianError(f"{VARIABLE} has an unmatched quote or backslash. Correct it.") from error
    _check_cache()
    words = [*targets, "--snakefile", str(WORKFLOW / "Snakefile"), "--configfile", str(file), *options]
    with redirect_stderr(io.StringIO()) as said:  # Snakemake names the profiles that it reads.
        try:
            given = snakemake.parse_args(words)[1]
        except SystemExit:
            raise AristotelianError(said.getvalue().strip().rpartition("\n")[2] or "No job was run.") from None
    if not (given.dryrun or given.nolock):
        hold(graph.study.name).release()
        if not given.unlock:
            refuse_stale_lock(shlex.quote(study))
        # DVC fails if one of these folders is missing, even when the study has nothing to put there.
        for folder in chain(*kept_folders(graph, comparison=True).values()):
            Path(folder).mkdir(parents=True, exist_ok=True)
        if untracked := untracked_methods(graph, study):
            cure = shlex.join(["aristotelian", "pipeline", study])
            print(f"dvc.yaml does not list {', '.join(untracked)}. For DVC to track it, run: {cure}", file=sys.stderr)
    words += _this_machine(graph, given)
    if not (verbose or given.verbose or given.dryrun or given.logger or os.environ.get(OUTPUT_VARIABLE) == "full"):
        words += ["--logger", "aristotelian"]
    if _is_plain_run(given):
        _make_shared_files(graph, targets, words, given.keep_going)
    try:
        snakemake.main(words)
    except SystemExit as ended:
        if ended.code:
            raise
    # Here, because Snakemake has no hook for a run with nothing to do, after which DVC records the plans too.
    if _is_plain_run(given) or (given.forcerun and not (given.dryrun or given.directory)):
        keep_records(graph)


def _check_cache() -> None:
    """Raise an error if Snakemake cannot write its cache, which it would report with a traceback."""
    cache = user_cache_path("snakemake", "snakemake")
    try:
        cache.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=cache).close()
    except OSError as error:
        raise AristotelianError(
            f"Snakemake cannot write its cache in {cache} ({error.strerror}). Set XDG_CACHE_HOME to a folder that you "
            "can write in."
        ) from None


def _this_machine(graph: Graph, given: Namespace) -> list[str]:
    """Give the options that offer this machine's cores, memory and GPUs, where the user and the profiles set none."""
    if given.executor not in (None, "local"):
        return []
    totals = {"mem_mb": free_memory_mb()}
    if scope.may_use_gpu(graph.study) and (gpus := count_gpus()):
        totals["gpu"] = 1 if ":" in graph.study.device else gpus
    totals |= {name: resource.value for name, resource in (given.resources or {}).items()}
    cores = ["--cores", "all"] if given.cores is None and given.jobs is None else []
    return [*cores, "--resources", *(f"{name}={total}" for name, total in totals.items())]


def _is_plain_run(given: Namespace) -> bool:
    """Say whether Snakemake is to make what is missing, and is neither told to do less nor to do it again."""
    return not any(getattr(given, name) for name in _OTHER_MODES)


def _make_shared_files(graph: Graph, targets: Sequence[str], words: list[str], keep_going: bool) -> None:
    """Make the missing downloads, weights and image stores in a run of their own.

    Snakemake locks a run's outputs until the whole run ends, which would shut out another study that reads them.
    """
    with making_shared_files(), suppress(AristotelianError):  # Snakemake may know the target, or will say why not.
        status = Status(graph)
        rules = {node.rule for node in status.pending(files_behind(status, targets))} & _SHARED_RULES
        # Snakemake stops at the first of these rules that it meets, so only the last of a chain may be named.
        if last := rules - ({"raw_file"} if "image_store" in rules else set()):
            code = _run([sys.executable, "-P", "-m", "snakemake", *words, "--until", *sorted(last)])
            if code and not keep_going:
                sys.exit(code)
            os.environ[FORECAST_VARIABLE] = "1"


def _run(command: list[str]) -> int:
    """Give a command's exit status. On Ctrl-C or SIGTERM, let it clean up first, as `subprocess.run` would not."""
    process = subprocess.Popen(command)
    try:
        return process.wait()
    except SystemExit:
        process.terminate()
        raise
    finally:
        process.wait()
