"""Wrap every script in `workflow_scripts/`: set up its log, check its code, and report a failure in one message."""

import logging
import os
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NoReturn

from aristotelian.errors import AristotelianError
from aristotelian.startup import collect_garbage_seldom
from aristotelian.study.jobs.warm import hand_over

# Set where the workflow prints each failure from its log at the end, so that the job does not print it too.
FAULTS_VARIABLE = "_ARISTOTELIAN_PRINTS_FAULTS"

_ERROR_PREFIX = "Stopped: "

log = logging.getLogger(__name__)


@contextmanager
def job(snakemake: Any, warm: bool = True) -> Iterator[tuple[SimpleNamespace, SimpleNamespace]]:
    """Yield the rule's named inputs and outputs as paths, around the script's one library call.

    Import the library inside the block, because the script may first be handed to a process that already has it.
    Turn `warm` off for a job that runs the user's code, which may start processes of its own.
    """
    if warm:
        hand_over()
    collect_garbage_seldom()
    logging.basicConfig(filename=snakemake.log[0], filemode="w", encoding="utf-8", format="%(asctime)s %(message)s")
    logging.getLogger("aristotelian").setLevel(logging.INFO)
    logging.captureWarnings(True)
    logging.raiseExceptions = False  # Otherwise a full disk prints a traceback for each log line.
    started = time.monotonic()
    try:
        _check_code(snakemake.params.get("code", {}))
        for path in snakemake.input:
            _undo_future_dates(Path(path))
        yield as_paths(snakemake.input), as_paths(snakemake.output)
    except AristotelianError as error:
        _stop(Path(snakemake.log[0]), str(error))
    except OSError as error:
        _stop(Path(snakemake.log[0]), f"{error}. Check the disk's free space and permissions, and run again.")
    except KeyboardInterrupt:
        sys.exit(130)
    except Exception:
        log.exception("This is a bug in aristotelian-manifolds itself")
        raise
    log.info("Done in %.1f s, with %.1f s of processor time", time.monotonic() - started, time.process_time())


def as_paths(files: Mapping[str, Any]) -> SimpleNamespace:
    """Give each named input or output as a path, or as a list of them."""
    return SimpleNamespace(
        **{name: Path(each) if isinstance(each, str) else list(map(Path, each)) for name, each in files.items()}
    )


@contextmanager
def stopping() -> Iterator[None]:
    """Turn an `AristotelianError` in Snakemake's own process into an exit with one message and no traceback."""
    try:
        yield
    except AristotelianError as error:
        sys.exit(f"{_ERROR_PREFIX}{error}")


def faults_since(logs: Path, started: float) -> list[str]:
    """Collect the distinct error messages from the logs that were written since `started`."""
    faults = []
    for path in sorted(logs.rglob("*.log")):
        if path.stat().st_mtime >= started:
            _, found, message = path.read_text(encoding="utf-8").rpartition(_ERROR_PREFIX)
            faults += [found + message.strip()] if found else []
    return list(dict.fromkeys(faults))


def _check_code(fingerprints: Mapping[Any, str]) -> None:
    from aristotelian.study.dag.code import fingerprint  # Only now, because it is slow to import.

    for code, digest in fingerprints.items():
        if fingerprint(code) != digest:
            raise AristotelianError(
                f"The code behind {code} was edited after this run began. Run again, and start long runs from a "
                "checkout of their own."
            )


def _undo_future_dates(path: Path) -> None:
    """Date an input now if it is dated ahead, because Snakemake fails a job whose output is older than an input."""
    for file in (path, *path.glob("*")):
        if file.lstat().st_mtime > time.time():
            try:
                os.utime(file, follow_symlinks=False)
            except OSError:
                raise AristotelianError(
                    f"{file} is dated in the future, which Snakemake refuses. Correct the clock, or `touch` the file."
                ) from None


def _stop(path: Path, reason: str) -> NoReturn:
    """Log why the job stops, and exit."""
    log.error("%s", message := f"{_ERROR_PREFIX}{reason}")
    logged = path.exists() and message.encode() in path.read_bytes()
    sys.exit(1 if logged and FAULTS_VARIABLE in os.environ else message)
