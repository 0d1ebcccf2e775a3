"""Give each core images of its own. Cores that share one product wait for each other, and overflow their caches."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from math import ceil
from typing import TypeVar

import torch

Item = TypeVar("Item")
Result = TypeVar("Result")

# Python runs between torch's operations, so more lanes than this would wait for the interpreter.
_MOST_LANES = 16


def count_lanes(cores: int, items: int = _MOST_LANES) -> int:
    """Give the number of items to work on at once, each with an equal share of the cores."""
    return cores // max(ceil(cores / _MOST_LANES), cores // items)


def in_lanes(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """Do as `map` does, on as many cores as torch may use."""
    cores = torch.get_num_threads()
    if (lanes := min(len(items), count_lanes(cores, len(items)))) == 1:
        return list(map(work, items))
    try:
        with ThreadPoolExecutor(lanes, initializer=_take_cores, initargs=(cores // lanes,)) as pool:
            return list(pool.map(work, items))
    finally:
        torch.set_num_threads(cores)  # Any new thread starts with the number that was set last.


def _take_cores(count: int) -> None:
    torch.get_num_threads()  # A thread's first call to torch sets its number, and would undo the next line.
    torch.set_num_threads(count)
