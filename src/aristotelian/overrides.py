"""Change a library's global setting for as long as any thread needs the change."""

import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack


class SharedOverride:
    """A context that enters `override()` when the first thread arrives, and leaves it when the last one does."""

    def __init__(self, override: Callable[[], AbstractContextManager[object]]) -> None:
        self._override, self._entered = override, ExitStack()
        self._lock, self._users = threading.Lock(), 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                self._entered.enter_context(self._override())
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._entered.close()
