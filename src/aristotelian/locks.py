"""Make the processes that write one file take turns."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from aristotelian.termination import unwinding_on_termination


@contextmanager
def sole_writer(path: Path) -> Iterator[None]:
    """Hold the lock on `path`, waiting for any other writer. The system frees the lock if its holder is killed."""
    marker = path.with_name(f".{path.name}.lock")
    path.parent.mkdir(parents=True, exist_ok=True)
    with unwinding_on_termination():
        lock = _acquire(marker, f"Waiting for another process to finish writing {path}.")
        try:
            yield
        finally:
            with suppress(OSError):
                marker.unlink()
            lock.release()


def _acquire(marker: Path, notice: str) -> FileLock:
    """Lock the marker file. Each holder deletes it as it leaves, so a lock counts only if its file is still there."""
    lock = FileLock(marker)
    while True:
        with marker.open("ab") as expected:
            try:
                lock.acquire(blocking=False)
            except Timeout:
                print(notice, file=sys.stderr, flush=True)
                lock.acquire()
            with suppress(FileNotFoundError):
                if os.path.samestat(os.fstat(expected.fileno()), marker.stat()):
                    return lock
        lock.release()
