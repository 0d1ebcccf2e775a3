"""Ridge regression on the last layer's CLS token, or on a CNN's mean."""

from collections.abc import Iterator

from aristotelian.method.linear.ridge import BalancedRidge
from aristotelian.method.parameters import POSITIVE
from aristotelian.method.spec import MethodSpec, Task
from aristotelian.method.task_parameters import parameter


def contenders(task: Task) -> Iterator[MethodSpec]:
    classifier = BalancedRidge(penalty=parameter(task, "penalty", 1.0, POSITIVE))
    yield MethodSpec("ridge", [(task.layers[-1], task.poolings[-1])], classifier)
