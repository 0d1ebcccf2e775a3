"""Run a short study's scripts in forks of a process that has already imported their libraries.

Importing torch and scikit-learn takes longer than most jobs of a small study. A script hands itself over as it starts,
and ends with its fork's exit status. Wherever that cannot be done, the script simply goes on by itself.
"""

import gc
import os
import runpy
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from multiprocessing.connection import Client, Connection, wait
from pathlib import Path

from aristotelian.startup import PYTHON, collect_garbage_seldom

# Set it to 0 to run every script by itself.
FORK_VARIABLE = "ARISTOTELIAN_FORK"

_ADDRESS_VARIABLE = "_ARISTOTELIAN_SERVER"
_THREAD_VARIABLES = [f"{library}_NUM_THREADS" for library in ("OMP", "GOTO", "OPENBLAS", "MKL", "NUMEXPR")]


def start_server(modules: Sequence[str]) -> subprocess.Popen[bytes] | None:
    """Start a server that imports `modules`. It ends when its standard input is closed, or this process ends."""
    # macOS's own libraries do not survive a fork.
    if sys.platform != "linux" or os.environ.get(FORK_VARIABLE) == "0":
        return None
    # Only this user can enter the folder. Some file systems cannot hold a socket, and its path must be short.
    with suppress(OSError), socket.socket(socket.AF_UNIX) as listener:
        listener.bind(address := str(Path(tempfile.mkdtemp(prefix="aristotelian-"), "socket")))
        listener.listen(1024)
        command = [PYTHON, "-P", "-m", __name__, str(listener.fileno()), *modules]
        # Threads do not survive a fork, and neither does CUDA once torch has asked its driver for the GPUs.
        variables = os.environ | dict.fromkeys([*_THREAD_VARIABLES, "PYTORCH_NVML_BASED_CUDA_CHECK"], "1")
        server = subprocess.Popen(command, stdin=subprocess.PIPE, pass_fds=[listener.fileno()], env=variables)
        os.environ[_ADDRESS_VARIABLE] = address
        return server
    return None


def hand_over() -> None:
    """Have the server run this script, and exit as it does. Return if there is no server, or if it declines."""
    try:
        connection = Client(os.environ.pop(_ADDRESS_VARIABLE))
        connection.recv()
    except (KeyError, OSError, EOFError):
        return
    except KeyboardInterrupt:
        sys.exit(130)
    connection.send((sys.argv[0], dict(os.environ)))
    try:
        sys.exit(connection.recv())
    except (OSError, EOFError):
        sys.exit("The job was killed, perhaps for lack of memory.")
    except KeyboardInterrupt:
        sys.exit(130)


def _serve(listener: socket.socket, modules: Sequence[str]) -> Connection | None:
    """Fork for each script that connects. Return its connection in the fork, and None once the run has ended."""
    sources = _change_times()
    collect_garbage_seldom()
    for name in modules:
        with suppress(Exception):  # The job that needs the module will report the fault in its own log.
            import_module(name)
    gc.freeze()  # The collector would otherwise write to these objects in each fork, and so copy their memory.
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    # A job checks the source on disk against its key. After an edit, this process may hold other code than that.
    while sys.stdin not in wait([listener, sys.stdin]) and sources == _change_times():  # type: ignore[list-item]
        connection = Connection(listener.accept()[0].detach())
        if not os.fork():
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            return connection
        connection.close()
    return None


def _run(connection: Connection) -> None:
    """Run the script that is waiting on `connection`, with its environment, and send it the exit status."""
    connection.send("ready")
    script, variables = connection.recv()
    os.environ.update(variables)
    tempfile.tempdir = None

    def end_with_the_script() -> None:
        connection.poll(None)
        os.kill(os.getpid(), signal.SIGTERM)

    threading.Thread(target=end_with_the_script, daemon=True).start()
    status: object = 0
    try:
        runpy.run_path(script, run_name="__main__")
    except SystemExit as stop:
        status = stop.code
    except Exception as error:
        sys.excepthook(type(error), error, error.__traceback__)
        status = 1
    connection.send(status)


def _change_times() -> dict[Path, int]:
    with suppress(FileNotFoundError):  # An editor may be replacing a file.
        return {path: path.stat().st_ctime_ns for path in Path(__file__).parents[2].rglob("*.py")}
    return {}


if __name__ == "__main__":
    with suppress(KeyboardInterrupt, EOFError, ConnectionError), socket.socket(fileno=int(sys.argv[1])) as listening:
        folder, server = Path(listening.getsockname()).parent, os.getpid()
        try:
            accepted = _serve(listening, sys.argv[2:])
        finally:
            listening.close()
            if os.getpid() == server:
                shutil.rmtree(folder, ignore_errors=True)
        if accepted:
            _run(accepted)
