"""Keep the thread pools of NumPy, SciPy, scikit-learn and torch out of each other's way.

Each library has a pool of its own, whose threads spin for a while after their last task. A fit that goes from one
library to the next in small steps is then slower on many threads than on one.
"""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, nullcontext
from functools import cache
from typing import TypeVar

import torch
from threadpoolctl import ThreadpoolController

from aristotelian.overrides import SharedOverride

Item = TypeVar("Item")
Result = TypeVar("Result")

# With more rows than this, a fit's products are large enough to gain from threads.
_MOST_SINGLE_THREADED_ROWS = 5000


@cache
def _pools() -> ThreadpoolController:
    """Find the thread pools of the loaded libraries, as they all are once an estimator has been imported."""
    return ThreadpoolController()


_ONE_BLAS_THREAD = SharedOverride(lambda: _pools().limit(limits=1, user_api="blas"))


def threads_to_fit(rows: int) -> AbstractContextManager[None]:
    """Limit NumPy and SciPy to one thread while they fit so many rows, if those are few."""
    return _ONE_BLAS_THREAD if rows <= _MOST_SINGLE_THREADED_ROWS else nullcontext()


def map_on_threads(work: Callable[[Item], Result], items: Iterable[Item], threads: int) -> Iterator[Result]:
    """Map `work` over `threads` items at a time. Each has one thread, so no result depends on their number."""

    def alone(item: Item) -> Result:
        torch.set_num_threads(1)
        with _pools().limit(limits=1, user_api="openmp"):
            return work(item)

    with ExitStack() as stack:
        stack.callback(torch.set_num_threads, torch.get_num_threads())
        stack.enter_context(_ONE_BLAS_THREAD)
        executor = stack.enter_context(ThreadPoolExecutor(threads))
        stack.callback(executor.shutdown, cancel_futures=True)
        yield from executor.map(alone, items)
