"""Reading and writing while the backbone computes."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def overlapped(work: Callable[[Item], Result], items: Iterable[Item], threads: int, ahead: int = 0) -> Iterator[Result]:
    """Like `map`, but in threads that are each one item ahead, or `ahead` items in all.

    `Executor.map` would start all items at once.
    """
    if not threads:
        yield from map(work, items)
        return
    with ThreadPoolExecutor(threads) as executor:
        pending: deque[Future[Result]] = deque()
        for item in items:
            pending.append(executor.submit(work, item))
            if len(pending) > max(threads, ahead):
                yield pending.popleft().result()
        yield from (future.result() for future in pending)
