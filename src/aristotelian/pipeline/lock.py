"""One run of a study at a time. The system lifts this lock when its process dies, which Snakemake's own outlives."""

from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from aristotelian.errors import AristotelianError

_OURS = Path(".snakemake/running")
_SNAKEMAKES = Path(".snakemake/locks")


def hold(name: str) -> BaseFileLock:
    """The study's lock, held until it is released or dropped."""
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
    """`study` is as the user would type it."""
    if not any(_SNAKEMAKES.glob("*.lock")):
        return
    try:
        for path in _OURS.glob("*.lock"):
            hold(path.stem).release()
    except AristotelianError:
        return  # Snakemake's lock is that run's, and it knows whether the two would meet.
    raise AristotelianError(
        f"A run in this folder was killed, and left its lock in {_SNAKEMAKES}. Make sure that none of its jobs is "
        f"still at work, here or on a cluster. Then lift the lock, and run again:\n"
        f"  aristotelian run {study} -- --unlock"
    )
