"""A logistic-regression probe on the last layer, standardised by the unlabelled images."""

from collections.abc import Iterator

from aristotelian.method.linear.logistic import LogisticProbe
from aristotelian.method.linear.scaling import Standardizer
from aristotelian.method.parameters import POSITIVE
from aristotelian.method.spec import MethodSpec, Task
from aristotelian.method.task_parameters import parameter


def contenders(task: Task) -> Iterator[MethodSpec]:
    classifier = LogisticProbe(parameter(task, "C", 1.0, POSITIVE))
    for pooling in task.poolings:
        yield MethodSpec(f"logistic ({pooling})", [(task.layers[-1], pooling)], classifier, Standardizer())
