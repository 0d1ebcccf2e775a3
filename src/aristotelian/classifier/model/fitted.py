"""A fitted image classifier: a backbone, its labelled examples, and the head that was fitted on them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import islice
from typing import NamedTuple, Self

import numpy as np
from torch import Tensor

from aristotelian.backbones.backbone import Backbone, embed_pixels
from aristotelian.classifier.model.backbone_config import BackboneConfig
from aristotelian.classifier.model.examples import Examples, Picture
from aristotelian.classifier.model.head import CalibratedHead
from aristotelian.classifier.model.held_out import Estimate, HeldOut, hold_out
from aristotelian.classifier.model.methods import FitMethod, task_of
from aristotelian.classifier.model.prototypes import Prototypes, example_directions
from aristotelian.errors import AristotelianError
from aristotelian.method.fitted import Features
from aristotelian.method.selection.groups import find_groups
from aristotelian.method.spec import Column, MethodSpec, Task
from aristotelian.method.tensors import as_tensor
from aristotelian.method.threads import threads_to_fit

_BATCH = 32


class Prediction(NamedTuple):
    name: str
    probabilities: np.ndarray
    unfamiliar: bool


class Absent(NamedTuple):
    """Stands for the examples of a model that was loaded without them. `reason` says why, in a sentence."""

    checksum: str
    reason: str


@dataclass
class Model:
    """All that predicting needs, and the examples if they are `at_hand`.

    `widths` has the examples' columns of features. A model is `edited` once `add` or `relabel` has changed it.
    """

    config: BackboneConfig
    fit_method: FitMethod
    classes: np.ndarray
    widths: dict[Column, int]
    head: CalibratedHead
    estimate: Estimate | None
    balanced_estimate: Estimate | None
    at_hand: Examples | Absent
    edited: bool = False
    device: str = "auto"

    @property
    def examples(self) -> Examples:
        if isinstance(self.at_hand, Absent):
            raise AristotelianError(f"This needs the model's examples. {self.at_hand.reason}")
        return self.at_hand

    @cached_property
    def backbone(self) -> Backbone:
        return self.config.load(self.device)

    @property
    def spec(self) -> MethodSpec:
        """Describe the fitted method in the form that can be fitted again."""
        method = self.head.method
        return MethodSpec(method.name, method.columns, method.classifier, method.encoder, method.views)

    @classmethod
    def fit(
        cls, config: BackboneConfig, backbone: Backbone, method: FitMethod, examples: Examples
    ) -> tuple[Self, HeldOut]:
        """Fit and calibrate the method, and estimate its accuracy by cross-validation."""
        classes, labels = np.unique(examples.labels, return_inverse=True)
        head, held_out = fit_head(method, task_of(backbone), examples.features, labels, examples.groups)
        pinned, estimates = replace(config, revision=backbone.revision), _estimates(held_out)
        model = cls(pinned, method, classes, examples.widths, head, *estimates, examples, device=str(backbone.device))
        model.backbone = backbone
        return model, held_out

    def refit(self, examples: Examples) -> tuple[Self, HeldOut]:
        """Fit the method again, on examples with the same columns as this model's."""
        (classes, labels), method = np.unique(examples.labels, return_inverse=True), self.fit_method
        choose = method.search or (lambda features, labels: self.spec)
        with threads_to_fit(len(labels)):
            held_out = hold_out(
                choose, examples.features, labels, examples.groups, bool(method.search), examples.picked
            )
            head = CalibratedHead.fit(held_out, examples.features, method.logit_scale, self.head)
        estimates = _estimates(held_out)
        model = type(self)(self.config, method, classes, self.widths, head, *estimates, examples, True, self.device)
        if "backbone" in vars(self):
            model.backbone = self.backbone
        return model, held_out

    def summarised(self) -> Self:
        """Give the same classifier with prototypes of its classes, for a model whose prototypes are its examples."""
        examples = self.examples
        labels = np.searchsorted(self.classes, examples.labels)
        groups = find_groups(list(examples.features.values())[-1][:, 0], labels, examples.groups)
        prototypes = Prototypes.fit(example_directions(self.head.method.columns, examples.features), labels, groups)
        return replace(self, head=replace(self.head, prototypes=prototypes))

    def predict(self, pictures: Iterable[Picture]) -> Iterator[Prediction]:
        """Classify the pictures a batch at a time."""
        for batch, features in self.embedded(pictures):
            probabilities, flags = self.head(features)
            yield from map(Prediction, (picture.name for picture in batch), probabilities.numpy(), flags.tolist())

    def embedded(self, pictures: Iterable[Picture]) -> Iterator[tuple[list[Picture], dict[Column, Tensor]]]:
        """Yield the pictures a batch at a time, with their features."""
        pictures = iter(pictures)
        while batch := list(islice(pictures, _BATCH)):
            yield batch, self.embed(batch)

    def embed(self, pictures: list[Picture]) -> dict[Column, Tensor]:
        """Give the columns that the method reads. The backbone runs no deeper than they need."""
        pixels = np.stack([picture.pixels for picture in pictures])
        features = embed_pixels(self.backbone, pixels, self.head.method.columns)
        return {column: as_tensor(array) for column, array in features.items()}


def fit_head(
    method: FitMethod, task: Task, features: Features, labels: np.ndarray, groups: np.ndarray
) -> tuple[CalibratedHead, HeldOut]:
    """Choose, fit and calibrate the method on embedded images. Classes are numbered from 0."""
    with threads_to_fit(len(labels)):
        held_out = hold_out(partial(method.choose, task), features, labels, groups, bool(method.search))
        return CalibratedHead.fit(held_out, features, method.logit_scale), held_out


def _estimates(held_out: HeldOut) -> tuple[Estimate | None, Estimate | None]:
    return held_out.estimate(), held_out.estimate(balanced=True)
