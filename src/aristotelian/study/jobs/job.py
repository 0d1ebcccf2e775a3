"""Wrap every job: set up its log, check that its code is unchanged, and report a failure in one message."""

import logging
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NoReturn

from aristotelian.errors import AristotelianError
from aristotelian.startup import collect_garbage_seldom
from aristotelian.study.dag.code import Code, fingerprint

_ERROR_PREFIX = "Stopped: "

log = logging.getLogger(__name__)


@contextmanager
def job(logs: list[str], inputs: Mapping[str, Any], code: Mapping[Code, str]) -> Iterator[dict[str, Any]]:
    """Wrap the one library call of a job. Yields the rule's named inputs as paths."""
    collect_garbage_seldom()
    logging.basicConfig(filename=logs[0], filemode="w", encoding="utf-8", format="%(asctime)s %(message)s")
    logging.getLogger("aristotelian").setLevel(logging.INFO)
    logging.captureWarnings(True)
    logging.raiseExceptions = False  # Otherwise a full disk prints a traceback for each log line.
    started = time.monotonic()
    try:
        for module, digest in code.items():
            if fingerprint(module) != digest:
                raise AristotelianError(
                    f"The code behind {module} was edited after this run began. Run again, and start long runs "
                    "from a checkout of their own."
                )
        yield {
            name: Path(value) if isinstance(value, str) else [Path(path) for path in value]
            for name, value in inputs.items()
        }
    except AristotelianError as error:
        _stop(Path(logs[0]), f"{_ERROR_PREFIX}{error}")
    except OSError as error:
        _stop(Path(logs[0]), f"{_ERROR_PREFIX}{error}. Check the disk's free space and permissions, and run again.")
    except Exception:
        log.exception("This is a bug in aristotelian-manifolds itself")
        raise
    log.info("Done in %.1f s, with %.1f s of processor time", time.monotonic() - started, time.process_time())


def _stop(path: Path, message: str) -> NoReturn:
    """Log `message` and exit. The workflow prints it from the log, so print it here only if logging failed."""
    log.error("%s", message)
    sys.exit(1 if path.exists() and message.encode() in path.read_bytes() else message)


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
