"""Our method, and the default of `aristotelian fit`: `InformedRidge` on the columns of `blend` and any others."""

from collections.abc import Iterator

from aristotelian.backbones.catalog import PROJECTED
from aristotelian.method.builtin.blend import blend_columns
from aristotelian.method.linear.informed import InformedRidge
from aristotelian.method.parameters import BOOLEAN
from aristotelian.method.spec import MethodSpec, Task
from aristotelian.method.task_parameters import parameter


def contenders(task: Task) -> Iterator[MethodSpec]:
    *layers, last = blend_columns(task)
    others = {column: "projected" if column[1] == PROJECTED else "other" for column in task.embeddings}
    roles = others | dict.fromkeys(layers, "layer") | {last: "last"}
    widths, balanced = [task.widths[layer] for layer, _ in roles], parameter(task, "balanced", True, BOOLEAN)
    yield MethodSpec("informed", list(roles), InformedRidge(widths, list(roles.values()), balanced, last[1]))
