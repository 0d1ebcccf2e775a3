"""The methods that `fit` offers: what each reads, how it is chosen, and how many examples it takes."""

from collections.abc import Callable, Iterable, Sequence
from importlib import import_module
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from aristotelian.classifier.model.backbones import ALL_VIEWS, Backbones
from aristotelian.errors import AristotelianError, unknown
from aristotelian.method.fitted import Features
from aristotelian.method.selection.search import best_layer, best_method
from aristotelian.method.spec import Column, MethodSpec, Task

DEFAULT_METHOD = "informed"
# The features of all the examples, as a count of numbers. A fit holds four copies of them, and stays within 8 GB.
MOST_VALUES = 280_000_000
# No backbone is so wide that this many images could pass that limit.
_SURELY_FEW = 2000
# The paper's vote needs several entries a class. So a set that is within both limits gets each image's other views.
_FEW_IMAGES, _FEW_A_CLASS = 20, 4


class FitMethod(NamedTuple):
    """A built-in method of that `name`, or else one that `search` chooses from the labelled features.

    `logit_scale` is the softmax's inverse temperature before it is calibrated.
    """

    name: str
    most_images: int = 5000
    most_classes: int = 200
    logit_scale: float = 8
    search: Callable[[Features, np.ndarray], MethodSpec] | None = None
    poolings: tuple[str, ...] = ("mean", "cls")

    @property
    def informed(self) -> bool:
        """Whether it takes several backbones, and a model's `Extras`."""
        return self.name == DEFAULT_METHOD

    def check_takes(self, **given: object) -> None:
        """Refuse what only the default method can learn from. The keywords name it."""
        if not self.informed and (wanted := [name.replace("_", " ") for name, each in given.items() if each]):
            raise AristotelianError(
                f"The method {self.name} cannot use {wanted[0]}. Use {DEFAULT_METHOD}, the default."
            )

    def layout(self, backbones: Backbones, labels: Sequence[Any]) -> tuple[list[Column], int]:
        """Give the columns that a new model with these labels stores, in depth order, and its views of each image."""
        if self.search:
            few = len(labels) <= min(_FEW_IMAGES, _FEW_A_CLASS * len(set(labels)))
            poolings = [pooling for pooling in backbones.task.poolings if pooling in self.poolings]
            return list(product(backbones.task.layers, poolings)), ALL_VIEWS if few else 1
        spec = self._builtin(backbones.task)
        return list(spec.columns), spec.views

    def choose(self, task: Task, features: Features, labels: np.ndarray) -> MethodSpec:
        return self.search(features, labels) if self.search else self._builtin(task)

    def check_size(
        self, labels: Sequence[Any], backbones: Callable[[], Backbones], earlier: Iterable[Any] = ()
    ) -> None:
        """Refuse images with these `labels` if they are too few or too many. `earlier` are a model's other classes."""
        count, classes = len(labels), [repr(label) for label in dict.fromkeys([*earlier, *labels])]
        cure = "Use fewer, as with --per-class" + ("" if self.most_images > 5000 else ", or use the default method")
        if count > self.most_images or len(classes) > self.most_classes:
            raise AristotelianError(
                f"That makes {count:,} images in {len(classes):,} classes, and the method {self.name} takes at most "
                f"{self.most_images:,} in {self.most_classes:,}. {cure}."
            )
        if len(classes) < 2:
            found = f"The only class is {classes[0]}" if classes else "There are no images"
            raise AristotelianError(f"{found}, and a classifier needs two classes or more. Add images of another.")
        if count > _SURELY_FEW and not self.search:
            spec = self._builtin(task := (loaded := backbones()).task)
            if count > (most := MOST_VALUES // (spec.views * sum(task.widths[layer] for layer, _ in spec.columns))):
                raise AristotelianError(
                    f"That makes {count:,} images, and with {loaded.config.title} the method {self.name} takes at most "
                    f"{most:,}. {cure}, or choose a narrower backbone."
                )

    def _builtin(self, task: Task) -> MethodSpec:
        """Give the built-in method's last variant, which reads the CLS token if there is one."""
        *_, spec = import_module(f"aristotelian.method.builtin.{self.name}").contenders(task)
        return spec


FIT_METHODS = {
    method.name: method
    for method in (
        FitMethod(DEFAULT_METHOD, 50_000, 1000),
        FitMethod("blend", 50_000, 1000),
        FitMethod("blend_turns", 50_000, 1000),
        FitMethod("ridge", 50_000, 1000),
        FitMethod("nearest_mean", 50_000, 1000),
        FitMethod("logistic", logit_scale=1),
        FitMethod("knn"),
        FitMethod("ours"),
        FitMethod("paper", search=best_layer, poolings=("mean",)),
        FitMethod("search", search=best_method),
    )
}


def find_fit_method(name: str) -> FitMethod:
    if name not in FIT_METHODS:
        raise unknown("method", name, FIT_METHODS)
    return FIT_METHODS[name]
