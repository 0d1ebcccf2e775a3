"""The `aristotelian` command."""

import argparse
import io
import sys
from collections.abc import Sequence
from functools import partial
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

from aristotelian.commands.classifier.flags import Command, add_classifier_commands
from aristotelian.errors import AristotelianError
from aristotelian.startup import collect_garbage_seldom
from aristotelian.study.config.packaged import packaged_studies
from aristotelian.termination import unwinding_on_termination

_ABOUT = "Classify your own images with no backpropagation, or run the studies of the paper Aristotelian Manifolds."


def main(arguments: Sequence[str] | None = None) -> None:
    if arguments is None:
        collect_garbage_seldom()
    words, options = list(sys.argv[1:] if arguments is None else arguments), []
    if words[:1] == ["run"] and "--" in words:
        words, options = words[: words.index("--")], words[words.index("--") + 1 :]
    parser = _parser()
    given, spare = parser.parse_known_args(words)
    if spare:
        hint = f". Snakemake's options follow two dashes: -- {' '.join(spare)}" if given.command == "run" else ""
        parser.error(f"unrecognized arguments: {' '.join(spare)}{hint}")
    settings = vars(given) | ({"options": options} if given.command == "run" else {})
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A label may be in a script that the terminal lacks.
    try:
        # Imported only now, so that `--help` answers at once.
        command = import_module(f"aristotelian.commands.{settings.pop('package')}.{settings.pop('command')}")
        with unwinding_on_termination():
            command.main(**settings)
    except (AristotelianError, OSError) as error:
        sys.exit(f"Stopped: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="aristotelian", description=_ABOUT)
    parser.add_argument("--version", action="version", version=version("aristotelian-manifolds"))
    commands = parser.add_subparsers(required=True, metavar="COMMAND", dest="command")

    def command(package: str, name: str, summary: str) -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=summary, description=summary)
        added.set_defaults(package=package)
        return added

    add_classifier_commands(partial(command, "classifier"))
    _add_study_commands(partial(command, "study"))
    return parser


def _add_study_commands(command: Command) -> None:
    def on_study(name: str, summary: str) -> argparse.ArgumentParser:
        added = command(name, summary)
        added.add_argument("study", metavar="STUDY", help=f"a config file, or one of: {', '.join(packaged_studies())}")
        return added

    init = command("init", "Write a study of your own into a folder, ready for git and DVC.")
    init.add_argument("folder", metavar="DIR", type=Path)

    on_study("pipeline", "Write this folder's dvc.yaml again, so that DVC tracks the study's methods and results.")

    plan = on_study("plan", "Estimate the downloads, passes, disk and time that a study or target still needs here.")

    run = on_study("run", "Run a study in this folder, on all cores.")
    run.usage = "%(prog)s STUDY [TARGET ...] [--committed-choices] [--verbose] [-- Snakemake's options]"
    run.add_argument("--verbose", action="store_true", help="show Snakemake's own output, job by job")
    run.epilog = (
        "Snakemake's options, such as --cores 8 or --workflow-profile slurm, may also be in ARISTOTELIAN_OPTIONS."
    )
    targets = "download, features, scores, a result's path, or a piece such as fc100/episodic; by default, every result"
    committed = "run the pieces at the layers and sizes that the committed sweeps chose, with no new sweep"
    for parser in (plan, run):
        parser.add_argument("targets", metavar="TARGET", nargs="*", default=[], help=targets)
        parser.add_argument("--committed-choices", action="store_true", help=committed)

    save = on_study("save", "Copy the scores that were computed here into scores/<name>/, to be committed.")
    pieces = "such as fc100/sweep, fc100/episodic or breastmnist/all_way; by default, all that have run"
    save.add_argument("names", metavar="PIECE", nargs="*", default=[], help=pieces)

    on_study("report", "Redraw every table, figure, claim and page from the committed scores. It needs no data.")

    features = on_study("features", "Write a study's features to one Parquet file, with each row's name and label.")
    features.add_argument("dataset", metavar="DATASET")
    features.add_argument("backbone", metavar="BACKBONE")
    features.add_argument(
        "-o", "--output", metavar="FILE", type=Path, default="features.parquet", help="default %(default)s"
    )
    features.add_argument("--layers", metavar="LAYER", nargs="+", help="such as block6 norm; by default, all")

    verify = on_study("verify", "Compare your rerun, even of one dataset, with the committed scores or results.")
    verify.add_argument(
        "--against", metavar="DIR", type=Path, help="a folder of results, in place of what is committed"
    )
    tolerance = "points that a score may differ by (default %(default)s); unless it is 0, one scored image also passes"
    verify.add_argument("--tolerance", metavar="POINTS", type=float, default=0.5, help=tolerance)
    spot_check = "with no rerun: embed a few of this dataset's committed episodes, and compare each query's hit"
    verify.add_argument("--spot-check", metavar="DATASET", help=spot_check)

    prune = on_study("prune", "List what a study stored under earlier settings or code, and offer to delete it.")
    prune.add_argument("--yes", action="store_true", help="delete without asking")
