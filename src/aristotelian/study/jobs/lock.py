"""Locks between runs in one folder. Unlike Snakemake's own lock, these are released when a run is killed."""

import sys
from collections.abc import Iterable
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from aristotelian.errors import AristotelianError
from aristotelian.storage import content_digest
from aristotelian.study.dag.graph import Graph
from aristotelian.study.dag.steps import STEPS

_OURS = Path(".snakemake/running")
_SNAKEMAKES = Path(".snakemake/locks")
_CLAIMS = Path(".snakemake/claims")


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


def shared_files(graph: Graph) -> set[str]:
    """List the files that the study may make outside its own folder: downloads, weights and image stores."""
    nodes = graph.nodes.values()
    raw = {path for node in nodes for path in node.inputs.get("raw", ())}
    return raw | {node.path for node in nodes if not STEPS[node.step].stage}


class Claims:
    """The shared files that a run of the study `name` has reserved, so that no other run makes them at once."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._locks: dict[str, BaseFileLock] = {}

    def take(self, paths: Iterable[str]) -> set[str]:
        """Wait for each of `paths` that another run is making. Then reserve and return those that are still missing."""
        # Every run takes them in one order, so no two can wait for each other: weights, raw files, then image stores.
        for path in sorted(paths, reverse=True):
            file = _CLAIMS / f"{content_digest({'path': path})[:16]}.lock"
            lock, owner = FileLock(file, thread_local=False), file.with_suffix(".owner")
            try:
                lock.acquire(timeout=1)
            except Timeout:
                other = f"the study {owner.read_text(encoding='utf-8')}" if owner.exists() else "another study"
                print(f"Waiting for {path}, which {other} is making in this folder.", file=sys.stderr, flush=True)
                lock.acquire(poll_interval=0.5)
            if Path(path).exists():
                lock.release()
            else:
                owner.write_text(self._name, encoding="utf-8")
                self._locks[path] = lock
        return set(self._locks)

    def release(self, paths: Iterable[str]) -> None:
        for path in paths:
            if lock := self._locks.pop(path, None):
                lock.release()
