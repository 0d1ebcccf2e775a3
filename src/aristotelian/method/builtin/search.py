"""A search among layers and classifiers, by cross-validation on the labelled images of each trial or episode."""

from collections.abc import Iterator
from itertools import product

from aristotelian.method.selection.search import MethodSearch
from aristotelian.method.spec import MethodSpec, Task


def contenders(task: Task) -> Iterator[MethodSpec]:
    columns = list(product(task.layers, task.poolings))
    yield MethodSpec("search", columns, MethodSearch(columns, [task.widths[layer] for layer, _ in columns]))
