"""Only the server that jobs are forked from imports this module. Doing so imports what its jobs will need."""

import gc
import os
import signal
from contextlib import suppress
from importlib import import_module

from aristotelian.startup import collect_garbage_seldom
from aristotelian.study.jobs.workers import PRELOAD_VARIABLE, thread_variables
from aristotelian.study.methods.imports import dependencies


def _preload(modules: list[str]) -> None:
    collect_garbage_seldom()
    # Threads do not survive a fork, and neither does CUDA once torch has asked its driver for the GPUs.
    os.environ.update(thread_variables(1), PYTORCH_NVML_BASED_CUDA_CHECK="1")
    for name in modules:
        with suppress(Exception):  # The job that needs the module will report the fault in its own log.
            import_module(name)
            # Each job checks that its code is unchanged. This spares it from parsing the sources that are.
            if name.startswith("aristotelian."):
                dependencies(name)
    # The collector would otherwise write to these objects in each job, and so copy the server's memory.
    gc.freeze()


# Ctrl-C ends the server without a traceback. The jobs get Python's own handler back.
_handler = signal.getsignal(signal.SIGINT)
if _handler is signal.default_int_handler:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
_preload(os.environ.get(PRELOAD_VARIABLE, "").split())
signal.signal(signal.SIGINT, _handler)
