"""The `aristotelian` command."""

import argparse
import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

from aristotelian.commands.studies import packaged_studies
from aristotelian.errors import AristotelianError


def main(arguments: Sequence[str] | None = None) -> None:
    words, options = list(sys.argv[1:] if arguments is None else arguments), []
    if words[:1] == ["run"] and "--" in words:
        words, options = words[: words.index("--")], words[words.index("--") + 1 :]
    parser = _parser()
    given, spare = parser.parse_known_args(words)
    if spare:
        hint = f". Snakemake's options follow two dashes: -- {' '.join(spare)}" * (given.command == "run")
        parser.error(f"unrecognized arguments: {' '.join(spare)}{hint}")
    settings = vars(given) | ({"options": options} if given.command == "run" else {})
    try:
        # Imported only now, so that `--help` answers at once.
        import_module(f"aristotelian.commands.{settings.pop('command')}").main(**settings)
    except (AristotelianError, OSError) as error:
        sys.exit(f"Stopped: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="aristotelian", description="Aristotelian Manifolds, as a workflow.")
    parser.add_argument("--version", action="version", version=version("aristotelian-manifolds"))
    commands = parser.add_subparsers(required=True, metavar="COMMAND", dest="command")

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=summary, description=summary)

    def on_study(name: str, summary: str) -> argparse.ArgumentParser:
        added = command(name, summary)
        added.add_argument("study", metavar="STUDY", help=f"a config file, or one of: {', '.join(packaged_studies())}")
        return added

    init = command("init", "Write a study of your own into a folder, ready for git and DVC.")
    init.add_argument("folder", metavar="DIR", type=Path)

    on_study("plan", "Estimate the downloads, forward passes, disk and time that a study still needs in this folder.")

    run = on_study("run", "Run a study in this folder, on all cores.")
    run.usage = "%(prog)s STUDY [TARGET ...] [-- Snakemake's options]"
    run.epilog = (
        "Snakemake's options, such as --cores 8 or --workflow-profile slurm, may also be in ARISTOTELIAN_OPTIONS."
    )
    targets = "download, features, scores, or a result's path; by default, every result"
    run.add_argument("targets", metavar="TARGET", nargs="*", default=[], help=targets)

    verify = on_study("verify", "Compare the results of your rerun with the committed ones, cell by cell.")
    verify.add_argument(
        "--against", metavar="DIR", type=Path, help="a folder of results, in place of the last commit's"
    )
    tolerance = "points that a score may differ by (default %(default)s); unless it is 0, one scored image also passes"
    verify.add_argument("--tolerance", metavar="POINTS", type=float, default=0.5, help=tolerance)

    prune = on_study("prune", "List what a study stored under earlier settings or code, and offer to delete it.")
    prune.add_argument("--yes", action="store_true", help="delete without asking")
    return parser
