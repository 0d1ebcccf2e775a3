"""Shorten the start and the end of a process of our own."""

import atexit
import gc
import sys

# Taken on import, because the Snakefile goes on to quote `sys.executable` for the shell.
PYTHON = sys.executable


def collect_garbage_seldom() -> None:
    """Importing torch and scikit-learn makes a million lasting objects, which the collector would search many times."""
    gc.set_threshold(10_000, 50)
    atexit.register(gc.freeze)
