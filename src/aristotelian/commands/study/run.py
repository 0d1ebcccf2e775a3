"""`aristotelian run`: Snakemake on the packaged workflow, in the current folder."""

import os
import platform
import re
import shlex
import sys
from collections.abc import Sequence
from itertools import chain
from pathlib import Path

from aristotelian.errors import AristotelianError
from aristotelian.study.config.load import read_study
from aristotelian.study.config.packaged import WORKFLOW, study_file
from aristotelian.study.dag.graph import Graph
from aristotelian.study.dag.raw_data import check_raw_data
from aristotelian.study.dag.targets import are_done, with_pieces_expanded
from aristotelian.study.dvc import kept_folders
from aristotelian.study.jobs import brief
from aristotelian.study.jobs.lock import hold, refuse_stale_lock
from aristotelian.study.jobs.platforms import WINDOWS

# Snakemake's options. DVC reruns a stage whose command has changed, so they are passed outside the command.
VARIABLE = "ARISTOTELIAN_OPTIONS"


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
    if {"-n", "--dry-run", "--dryrun", "--nolock"}.isdisjoint(options):
        hold(graph.study.name).release()
        if "--unlock" not in options:
            refuse_stale_lock(shlex.quote(study))
        # DVC fails if one of these folders is missing, even when the study has nothing to put there.
        for folder in chain(*kept_folders(graph).values()):
            Path(folder).mkdir(parents=True, exist_ok=True)
    os.environ[brief.VARIABLE] = (
        "full" if verbose or "--verbose" in options else os.environ.get(brief.VARIABLE, "brief")
    )
    if os.environ[brief.VARIABLE] == "brief" and _changes_no_work(options) and are_done(graph, targets):
        # Snakemake would take several seconds to say the same.
        check_raw_data(graph, shlex.quote(study))
        print(f"Nothing to be done: all that was asked of the study {graph.study.name} is up to date.", file=sys.stderr)
        return
    ours = ["--snakefile", str(WORKFLOW / "Snakefile"), "--configfile", str(file), "--cores", "all"]
    os.execv(sys.executable, [sys.executable, "-P", "-m", "snakemake", *targets, *ours, *options])


def _changes_no_work(options: Sequence[str]) -> bool:
    """Say whether Snakemake's options, and any profile that it reads unasked, leave the study's work as it is."""
    profiles = [path for folder in (Path(), WORKFLOW) for path in folder.glob("profiles/default/*.yaml")]
    return (
        re.fullmatch(r"((--cores|-c)[ =]?\w+ ?)*", " ".join(options)) is not None
        and "SNAKEMAKE_PROFILE" not in os.environ
        and not any(re.search(rb"^(config|directory|force)", path.read_bytes(), re.MULTILINE) for path in profiles)
    )
