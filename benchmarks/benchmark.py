"""Our side and a peer's on the same work, timed in turn."""

import time
from collections.abc import Callable
from statistics import median
from typing import Any, NamedTuple

from threadpoolctl import threadpool_limits


class Benchmark(NamedTuple):
    """
    `check` takes the two sides' outputs, and fails if they disagree. `peer_share` is the part of the work that the
    peer does, where all of it would take too long, and its time is scaled up by that. With `warm` off, the first
    round counts too. `threads` limits both sides. `precisions` are ours and the peer's, where the work has any.
    """

    ours: Callable[[], Any]
    peer: Callable[[], Any]
    check: Callable[[Any, Any], None]
    rounds: int = 3
    peer_share: float = 1
    warm: bool = True
    threads: int | None = None
    precisions: tuple[str, str] = ("", "")

    def run(self) -> tuple[float, float]:
        """Each side's median seconds."""
        times: tuple[list[float], list[float]] = ([], [])
        for _ in range(self.warm + self.rounds):
            outputs = []
            for side, seconds in zip((self.ours, self.peer), times, strict=True):
                time.sleep(0.3)  # The other side's idle threads spin for a while.
                with threadpool_limits(self.threads):
                    started = time.perf_counter()
                    outputs.append(side())
                    seconds.append(time.perf_counter() - started)
            self.check(*outputs)
        return median(times[0][self.warm :]), median(times[1][self.warm :]) / self.peer_share
