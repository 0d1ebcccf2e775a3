"""Ridge regression on the last layer's CLS token, or on a CNN's mean."""

from collections.abc import Iterator

from aristotelian.method.linear.ridge import BalancedRidge
from aristotelian.method.spec import MethodSpec, Task


def contenders(task: Task) -> Iterator[MethodSpec]:
    yield MethodSpec("ridge", [(task.layers[-1], task.poolings[-1])], BalancedRidge())
