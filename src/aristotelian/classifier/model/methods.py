"""The methods that `fit` offers: what each reads, how it is chosen, and how many examples it takes."""

from collections.abc import Callable, Iterable, Sequence
from importlib import import_module
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from aristotelian.backbones.backbone import Backbone, embed_pixels
from aristotelian.errors import AristotelianError, unknown
from aristotelian.method.fitted import Features
from aristotelian.method.selection.search import best_layer, best_method
from aristotelian.method.spec import Column, MethodSpec, Task

# The features of all the examples, as a count of numbers. A fit holds four copies of them, and stays within 8 GB.
MOST_VALUES = 280_000_000
# No backbone is so wide that this many images could pass that limit.
_SURELY_FEW = 2000
# The paper's vote needs several entries a class. So a set that is within both limits gets each image's other views.
_FEW_IMAGES, _FEW_A_CLASS = 20, 4
_ALL_VIEWS = 8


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

    def layout(self, backbone: Backbone, labels: Sequence[Any]) -> tuple[list[Column], int]:
        """Give the columns that a new model with these labels stores, in depth order, and its views of each image."""
        if self.search:
            few = len(labels) <= min(_FEW_IMAGES, _FEW_A_CLASS * len(set(labels)))
            poolings = [pooling for pooling in backbone._spec.poolings if pooling in self.poolings]
            return list(product(backbone.layers, poolings)), _ALL_VIEWS if few else 1
        spec = self._builtin(task_of(backbone))
        return list(spec.columns), spec.views

    def choose(self, task: Task, features: Features, labels: np.ndarray) -> MethodSpec:
        return self.search(features, labels) if self.search else self._builtin(task)

    def check_size(self, labels: Sequence[Any], backbone: Callable[[], Backbone], earlier: Iterable[Any] = ()) -> None:
        """Refuse images with these `labels` if they are too few or too many. `earlier` are a model's other classes."""
        count, classes = len(labels), [repr(label) for label in dict.fromkeys([*earlier, *labels])]
        cure = "Use fewer, as with --per-class" + ("" if self.name.startswith("blend") else ", or use --method blend")
        if count > self.most_images or len(classes) > self.most_classes:
            raise AristotelianError(
                f"That makes {count:,} images in {len(classes):,} classes, and the method {self.name} takes at most "
                f"{self.most_images:,} in {self.most_classes:,}. {cure}."
            )
        if len(classes) < 2:
            found = f"The only class is {classes[0]}" if classes else "There are no images"
            raise AristotelianError(f"{found}, and a classifier needs two classes or more. Add images of another.")
        if count > _SURELY_FEW and not self.search:
            spec = self._builtin(task := task_of(loaded := backbone()))
            if count > (most := MOST_VALUES // (spec.views * sum(task.widths[layer] for layer, _ in spec.columns))):
                raise AristotelianError(
                    f"That makes {count:,} images, and with {loaded._spec.name} the method {self.name} takes at most "
                    f"{most:,}. {cure}, or choose a narrower backbone."
                )

    def _builtin(self, task: Task) -> MethodSpec:
        """Give the built-in method's last variant, which reads the CLS token if there is one."""
        *_, spec = import_module(f"aristotelian.method.builtin.{self.name}").contenders(task)
        return spec


FIT_METHODS = {
    method.name: method
    for method in (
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


def task_of(backbone: Backbone) -> Task:
    """Describe a backbone to a method. The widths of its layers are found by embedding a blank image."""
    blank = np.zeros((1, backbone.image_size, backbone.image_size, 3), np.uint8)
    features = embed_pixels(backbone, blank, [(layer, "mean") for layer in backbone.layers])
    widths = {layer: array.shape[1] for (layer, _), array in features.items()}
    return Task(list(backbone.layers), list(backbone._spec.poolings), widths, _ALL_VIEWS, episodic=False)
