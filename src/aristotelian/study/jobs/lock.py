"""Locks between runs in one folder. Unlike Snakemake's own lock, these are released when a run is killed."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from aristotelian.errors import AristotelianError

_OURS = Path(".snakemake/running")
_SNAKEMAKES = Path(".snakemake/locks")
_SHARED = Path(".snakemake/shared.lock")


def hold(name: str) -> BaseFileLock:
    """Lock the study against a second run, until the returned lock is released or garbage-collected."""
    lock = FileLock(_OURS / f"{name}.lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise AristotelianError(
            f"Another run of the study {name} is at work in this folder, and holds {_OURS / name}.lock. Wait until "
            "it ends, or stop it."
        ) from None
    return lock


def refuse_stale_lock(study: str) -> None:
    """Stop if a killed run left Snakemake's lock behind. `study` is the study as the user would type it."""
    if not any(_SNAKEMAKES.glob("*.lock")):
        return
    try:
        for path in _OURS.glob("*.lock"):
            hold(path.stem).release()
    except AristotelianError:
        return  # A live run holds the lock. Snakemake itself checks whether the two runs share an output.
    raise AristotelianError(
        f"A run in this folder was killed, and left its lock in {_SNAKEMAKES}. Make sure that none of its jobs is "
        f"still at work, here or on a cluster. Then lift the lock, and run again:\n"
        f"  aristotelian run {study} -- --unlock"
    )


@contextmanager
def making_shared_files() -> Iterator[None]:
    """Wait until no other run is making downloads, weights or image stores in this folder, and keep others waiting."""
    lock = FileLock(_SHARED)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        print("Waiting for another run in this folder to finish its downloads and image stores.", file=sys.stderr)
        lock.acquire(poll_interval=0.5)
    try:
        yield
    finally:
        lock.release()
