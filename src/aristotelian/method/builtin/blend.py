"""`BlendedRidge` on the layers' standard deviations and the last embedding."""

from collections.abc import Iterator

import numpy as np

from aristotelian.method.linear.blend import BlendedRidge
from aristotelian.method.parameters import BOOLEAN
from aristotelian.method.spec import Column, MethodSpec, Task
from aristotelian.method.task_parameters import parameter

# Neighbouring layers of a deep network say much the same, and each one more would cost memory.
_MOST_LAYERS = 13


def contenders(task: Task) -> Iterator[MethodSpec]:
    yield blend("blend", task, views=1)


def blend_columns(task: Task) -> list[Column]:
    positions = np.unique(np.linspace(0, len(task.layers) - 1, _MOST_LAYERS).round().astype(int))
    return [*((task.layers[position], "sd") for position in positions), (task.layers[-1], task.poolings[-1])]


def blend(name: str, task: Task, views: int) -> MethodSpec:
    columns = blend_columns(task)
    balanced = parameter(task, "balanced", True, BOOLEAN)
    estimator = BlendedRidge([task.widths[layer] for layer, _ in columns], balanced, views, task.poolings[-1])
    return MethodSpec(name, columns, estimator, None, views)
