"""Progress bars that suit both a terminal and a cluster's log file."""

import sys
from collections.abc import Iterable
from typing import Any

from tqdm import tqdm


def progress(items: Iterable[Any] | None, title: str, **options: Any) -> tqdm:
    """Make a tqdm bar that stays hidden for short work, and redraws seldom when nobody is watching."""
    interval = 0.5 if sys.stderr.isatty() else 30
    return tqdm(items, desc=title, delay=2, mininterval=interval, maxinterval=2 * interval, **options)
