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
from aristotelian.classifier.model.held_out import Choose, Estimate, HeldOut, hold_out
from aristotelian.classifier.model.methods import FitMethod, task_of
from aristotelian.method.fitted import Features
from aristotelian.method.spec import Column, MethodSpec, Task
from aristotelian.method.tensors import as_tensor
from aristotelian.method.threads import threads_to_fit

_BATCH = 32


class Prediction(NamedTuple):
    name: str
    probabilities: np.ndarray
    unfamiliar: bool


@dataclass
class Model:
    config: BackboneConfig
    fit_method: FitMethod
    examples: Examples
    head: CalibratedHead
    estimate: Estimate | None
    balanced_estimate: Estimate | None
    device: str = "auto"

    @cached_property
    def backbone(self) -> Backbone:
        return self.config.load(self.device)

    @cached_property
    def classes(self) -> np.ndarray:
        return np.unique(self.examples.labels)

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
        labels = np.unique(examples.labels, return_inverse=True)[1]
        head, held_out = fit_head(method, task_of(backbone), examples.features, labels, examples.groups)
        pinned, device = replace(config, revision=backbone.revision), str(backbone.device)
        model = cls(pinned, method, examples, head, held_out.estimate(), held_out.estimate(balanced=True), device)
        model.backbone = backbone
        return model, held_out

    def refit(self, examples: Examples) -> tuple[Self, HeldOut]:
        """Fit the method again, on examples with the same columns as this model's. It needs no backbone."""
        labels, method = np.unique(examples.labels, return_inverse=True)[1], self.fit_method
        choose = method.search or (lambda features, labels: self.spec)
        head, held_out = _fit_chosen(method, choose, examples.features, labels, examples.groups)
        estimate, balanced = held_out.estimate(), held_out.estimate(balanced=True)
        return replace(self, examples=examples, head=head, estimate=estimate, balanced_estimate=balanced), held_out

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
    return _fit_chosen(method, partial(method.choose, task), features, labels, groups)


def _fit_chosen(
    method: FitMethod, choose: Choose, features: Features, labels: np.ndarray, groups: np.ndarray
) -> tuple[CalibratedHead, HeldOut]:
    with threads_to_fit(len(labels)):
        held_out = hold_out(choose, features, labels, groups, nested=bool(method.search))
        return CalibratedHead.fit(held_out, features, method.logit_scale), held_out
