"""Ask a method what it yields for some settings, and note which of its parameters it reads."""

from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import replace
from inspect import signature
from typing import Any, NamedTuple

from aristotelian.errors import AristotelianError
from aristotelian.features.shards import SD
from aristotelian.method.spec import MethodSpec, Task
from aristotelian.method.task_parameters import BadParameter
from aristotelian.study.methods.loading import MethodModule


class Answer(NamedTuple):
    """The `names` that a method yields, whether any reads the pooling `sd`, and the `parameters` that it asked for."""

    names: list[str]
    reads_sd: bool
    parameters: set[str]


class _Watched(dict[str, Any]):
    """Parameters that note in `asked` the names that are looked up."""

    def __init__(self, params: Mapping[str, Any]) -> None:
        super().__init__(deepcopy(params))
        self.asked: set[str] = set()

    def __getitem__(self, name: str) -> Any:
        self.asked.add(name)
        return super().__getitem__(name)

    def __iter__(self) -> Iterator[str]:
        """Give the names. Python copies or unpacks a dict by `__getitem__` only if its class has this method."""
        return super().__iter__()

    def get(self, name: str, default: Any = None) -> Any:
        self.asked.add(name)
        return super().get(name, default)

    def pop(self, name: str, *default: Any) -> Any:
        self.asked.add(name)
        return super().pop(name, *default)

    def items(self) -> Any:
        self.asked.update(self)
        return super().items()


def answer(
    module: MethodModule, task: Task, settings: Sequence[Mapping[str, Any]], given: Sequence[str]
) -> Answer | None:
    """Call `contenders` with each of `settings`. Raise `BadParameter` if they are at fault, and give None if it is."""
    asked, yielded = set[str](), []
    for params in settings:
        watched = _Watched(params)
        try:
            yielded.append(module.specs(replace(task, params=watched)))
        except BadParameter:
            raise
        except AristotelianError as error:
            cause = error.__cause__
            if isinstance(cause, KeyError) and (missing := {*map(str, cause.args)} & watched.asked - set(params)):
                raise BadParameter(f"{missing.pop()} is missing. Give it under `params` or `choose`.") from None
            return None
        asked |= watched.asked
    names = [[spec.name for spec in specs] for specs in yielded]
    if names.count(names[0]) < len(names):
        raise BadParameter("the names that it yields depend on the values under `choose`. Give it one name for all.")
    for spec in yielded[0]:
        # Which column a further backbone gives is not known until it has run, so its job checks that it is read.
        check_takes(spec, given, [])
    reads_sd = any(pooling == SD for specs in yielded for spec in specs for _, pooling in spec.columns)
    return Answer(names[0], reads_sd, asked)


def check_takes(spec: MethodSpec, given: Sequence[str], backbones: Sequence[str]) -> None:
    """Raise `BadParameter` unless the method can use all that its entry gives it, as its name in a table says."""
    for name in given:
        try:
            signature(spec.classifier.fit).bind_partial(**{name: None})
        except TypeError:
            raise BadParameter(f"`fit` takes no argument {name}. Remove that from `given`.") from None
    if unread := [name for name in backbones if name not in {layer for layer, _ in spec.columns}]:
        raise BadParameter(f"no column is read from {unread[0]}. Remove that from `backbones`.")
