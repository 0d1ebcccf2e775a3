"""Run each job in a process of its own, forked from a server that has already imported the slow libraries.

Importing torch, scikit-learn and timm takes several seconds, which is longer than most jobs. A forked process still
has its own memory, log and exit status. This module imports none of them, so that a new process can limit their
threads first.
"""

import multiprocessing
import multiprocessing.connection
import multiprocessing.forkserver
import os
import pickle
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from multiprocessing.process import BaseProcess
from pathlib import Path

from aristotelian.errors import AristotelianError

# Set it to 0 to start every job in a new interpreter.
FORK_VARIABLE = "ARISTOTELIAN_FORK"
PRELOAD_VARIABLE = "_ARISTOTELIAN_PRELOAD"

# Taken now, because the Snakefile goes on to quote `sys.executable` for the shell.
_PYTHON = sys.executable
# The server's socket lies in the temporary folder, and a socket's whole path may have 107 bytes.
_LONGEST_FOLDER = 70


def can_fork() -> bool:
    """macOS's own libraries do not survive a fork."""
    possible = sys.platform == "linux" and len(os.fsencode(tempfile.gettempdir())) <= _LONGEST_FOLDER
    return possible and os.environ.get(FORK_VARIABLE) != "0"


class Workers:
    """Until `preload` is called, every job gets a new interpreter."""

    def __init__(self) -> None:
        self._sources: dict[Path, int] | None = None
        self._server_ended = False
        # Starting a process polls all the others, and an exit status can be read only once.
        self._lock = threading.Lock()

    def preload(self, modules: Sequence[str]) -> None:
        """Start the server, which imports `modules` in the background."""
        if not can_fork():
            return
        multiprocessing.set_executable(_PYTHON)
        multiprocessing.set_forkserver_preload(["aristotelian.study.jobs.preload"])
        sources, before = _change_times(), dict(os.environ)
        os.environ.update({PRELOAD_VARIABLE: " ".join(modules), "PYTHONPATH": _search_path(), "PYTHONSAFEPATH": "1"})
        with suppress(OSError):  # Some file systems cannot hold a socket.
            multiprocessing.forkserver.ensure_running()
            self._sources = sources
        for name in set(os.environ) - set(before):
            del os.environ[name]
        os.environ.update(before)

    def run(self, work: Callable[[], None], threads: int, temporary: str, fresh: bool = False) -> int:
        """Call `work` in another process, and give its exit status, or minus the signal that killed it.

        `fresh` asks for a new interpreter.
        """
        variables, pickled = thread_variables(threads) | {"TMPDIR": temporary}, pickle.dumps(work)
        # A job checks the source on disk against its key. After an edit, the server may hold other code than that.
        if fresh or self._sources is None or self._sources != _change_times():
            variables["PYTHONPATH"] = _search_path()
            return subprocess.run([_PYTHON, "-P", "-m", __name__], input=pickled, env=os.environ | variables).returncode
        process = multiprocessing.get_context("forkserver").Process(target=_forked, args=(pickled, variables))
        with self._lock:
            self._start(process)
        multiprocessing.connection.wait([process.sentinel])
        with self._lock:
            process.join()
        return process.exitcode or 0

    def _start(self, process: BaseProcess) -> None:
        """Ctrl-C ends a server that is still importing. multiprocessing would start another for the next job."""
        if not self._server_ended:
            with suppress(EOFError, ConnectionError):
                return process.start()
        self._server_ended = True
        raise AristotelianError(
            "The job did not start, because the process that jobs are forked from has ended. "
            f"If you did not interrupt the run, run it again with {FORK_VARIABLE}=0."
        )


def _search_path() -> str:
    return os.pathsep.join(sys.path)


def thread_variables(threads: int) -> dict[str, str]:
    """The variables that Snakemake sets for a job's shell. A library reads them when it is loaded."""
    libraries = ("OMP", "GOTO", "OPENBLAS", "MKL", "NUMEXPR")
    return dict.fromkeys([*(f"{name}_NUM_THREADS" for name in libraries), "VECLIB_MAXIMUM_THREADS"], str(threads))


def _change_times() -> dict[Path, int]:
    times = {}
    for path in Path(__file__).parents[2].rglob("*.py"):
        with suppress(FileNotFoundError):  # An editor may be replacing it.
            times[path] = path.stat().st_ctime_ns
    return times


def _forked(pickled: bytes, variables: dict[str, str]) -> None:
    """The server's libraries have one thread. A step that can use more is given their number, and starts them."""
    os.environ.update(variables)
    tempfile.tempdir = None
    _call(pickled)


def _call(pickled: bytes) -> None:
    """The pickle comes straight from the process that started this one."""
    try:
        pickle.loads(pickled)()
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    _call(sys.stdin.buffer.read())
