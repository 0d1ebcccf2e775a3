"""A fitted image classifier: a backbone, its labelled examples, and the head that was fitted on them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple, Self

import numpy as np
from torch import Tensor

from aristotelian.classifier.decisions.fitting import Sample, fit_rule
from aristotelian.classifier.decisions.promises import NoPromise
from aristotelian.classifier.decisions.rule import Goals
from aristotelian.classifier.inputs.pictures import Picture, Preparation
from aristotelian.classifier.model.backbone_config import BackboneConfig
from aristotelian.classifier.model.backbones import Backbones
from aristotelian.classifier.model.examples import Examples
from aristotelian.classifier.model.head import CalibratedHead
from aristotelian.classifier.model.held_out import Estimate, HeldOut, hold_out
from aristotelian.classifier.model.methods import FitMethod
from aristotelian.classifier.model.prototypes import Prototypes, example_directions
from aristotelian.classifier.predictions import Prediction
from aristotelian.errors import AristotelianError
from aristotelian.method.fitted import Features
from aristotelian.method.given import Given
from aristotelian.method.selection.groups import find_groups
from aristotelian.method.spec import Column, MethodSpec, Task
from aristotelian.method.tensors import as_tensor
from aristotelian.method.threads import threads_to_fit

_BATCH = 32


class Counts(NamedTuple):
    """Each class's number of examples, and the labels of the `lone` classes, which have only one image or group."""

    sizes: list[int]
    lone: list[Any]

    @classmethod
    def of(cls, classes: np.ndarray, held_out: HeldOut) -> Self:
        groups = np.bincount(np.unique(np.stack([held_out.labels, held_out.groups]), axis=1)[0])
        return cls(np.bincount(held_out.labels).tolist(), classes[groups == 1].tolist())


class Absent(NamedTuple):
    """Stands for the examples of a model that was loaded without them. `reason` says why, in a sentence."""

    checksum: str
    reason: str


@dataclass
class Model:
    """All that predicting needs, and the examples if they are `at_hand`.

    `widths` has the examples' columns of features. It is `edited` once `add`, `relabel` or `decide` has changed it.
    """

    config: BackboneConfig
    fit_method: FitMethod
    classes: np.ndarray
    counts: Counts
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
    def backbones(self) -> Backbones:
        return Backbones(self.config, self.device)

    @property
    def preparation(self) -> Preparation:
        return self.config.preparation

    @property
    def calibrated(self) -> bool:
        return self.head.calibrated

    @property
    def goals(self) -> Goals:
        return self.head.rule.goals if self.head.rule else Goals()

    @property
    def abstains(self) -> bool:
        return self.goals.max_error is not None

    @property
    def spec(self) -> MethodSpec:
        """Describe the fitted method in the form that can be fitted again."""
        return self._spec_for(self.examples)

    def _spec_for(self, examples: Examples) -> MethodSpec:
        method, given = self.head.method, examples.given if self.fit_method.informed else None
        return MethodSpec(method.name, method.columns, method.classifier, method.encoder, method.views, given=given)

    @classmethod
    def fit(
        cls, config: BackboneConfig, backbones: Backbones, method: FitMethod, examples: Examples
    ) -> tuple[Self, HeldOut]:
        """Fit and calibrate the method, and estimate its accuracy by cross-validation."""
        classes, labels = np.unique(examples.labels, return_inverse=True)
        given = examples.given if method.informed else None
        head, held_out = fit_head(method, backbones.task, examples.features, labels, examples.groups, given)
        counts, estimates, device = Counts.of(classes, held_out), _estimates(held_out), str(backbones.first.device)
        pinned = replace(backbones.config, ranges=config.ranges)
        model = cls(pinned, method, classes, counts, examples.widths, head, *estimates, examples, device=device)
        model.backbones = backbones
        return model, held_out

    def refit(self, examples: Examples, goals: Goals | None = None) -> tuple[Self, HeldOut]:
        """Fit the method again, on examples with the same columns, and then a rule for these `goals` or its own."""
        (classes, labels), method = np.unique(examples.labels, return_inverse=True), self.fit_method
        if examples.extras.names:
            examples = replace(examples, extras=examples.extras.with_names(lambda: self.backbones, classes, {}))
        spec = self._spec_for(examples)
        choose, unfair = method.search or (lambda features, labels: spec), examples.picked | examples.vetted
        with threads_to_fit(len(labels)):
            held_out = hold_out(choose, examples.features, labels, examples.groups, bool(method.search), unfair)
            head = CalibratedHead.fit(held_out, examples.features, method.logit_scale, self.head)
        counts = Counts.of(classes, held_out)
        model = self._changed(held_out, classes=classes, counts=counts, head=head, at_hand=examples)
        try:
            return model.with_rule(self.goals if goals is None else goals, held_out)
        except NoPromise as reason:
            raise NoPromise(
                f"After this change the model could not keep its rule, so nothing was changed. {reason} To go on, "
                "remove the rule with `decide --reset`, make the change, and then `decide` again."
            ) from reason

    def with_rule(self, goals: Goals, held_out: HeldOut) -> tuple[Self, HeldOut]:
        """Give a model that has no rule one for these `goals`. Its held-out predictions and estimates follow it."""
        if not goals:
            return self, held_out
        rule = fit_rule(goals, self.fair_sample(held_out), self.classes, self.head.logit_scale)
        head = replace(self.head, rule=rule)
        winners = head.winners(head.probabilities(as_tensor(held_out.scores))).numpy()
        predicted = np.where(held_out.folds >= 0, winners, -1)
        held_out = held_out._replace(predicted=predicted, shares=goals.shares(self.classes))
        return self._changed(held_out, head=head), held_out

    def fair_sample(self, held_out: HeldOut) -> Sample:
        """Give the held-out examples that a rule may rest on."""
        examples = self.examples
        rows = (held_out.folds >= 0) & ~examples.picked
        directions = as_tensor(example_directions(self.head.method.columns, examples.features)[rows])
        unfamiliar = self.head.prototypes.is_unfamiliar(directions).numpy()
        overruled = np.searchsorted(self.classes, np.array(examples.overruled, self.classes.dtype))
        scores = held_out.scores[rows].astype(np.float64)
        return Sample(
            scores, held_out.labels[rows], held_out.groups[rows], unfamiliar, examples.vetted[rows], overruled
        )

    def _changed(self, held_out: HeldOut, **changes: Any) -> Self:
        estimate, balanced = _estimates(held_out)
        model = replace(self, estimate=estimate, balanced_estimate=balanced, edited=True, **changes)
        if "backbones" in vars(self):
            model.backbones = self.backbones
        return model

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
            probabilities, unfamiliar = self.head(features)
            outcomes = (each.tolist() for each in (unfamiliar, *self.head.decide(probabilities, unfamiliar)))
            yield from map(Prediction, (picture.name for picture in batch), probabilities.numpy(), *outcomes)

    def embedded(self, pictures: Iterable[Picture]) -> Iterator[tuple[list[Picture], dict[Column, Tensor]]]:
        """Yield the pictures a batch at a time, with their features."""
        pictures = iter(pictures)
        while batch := list(islice(pictures, _BATCH)):
            yield batch, self.embed(batch)

    def embed(self, pictures: list[Picture]) -> dict[Column, Tensor]:
        """Give the columns that the method reads. The backbone runs no deeper than they need."""
        pixels = np.stack([picture.pixels for picture in pictures])
        features = self.backbones.embed(pixels, self.head.method.columns)
        return {column: as_tensor(array) for column, array in features.items()}


def fit_head(
    method: FitMethod,
    task: Task,
    features: Features,
    labels: np.ndarray,
    groups: np.ndarray,
    given: Given | None = None,
) -> tuple[CalibratedHead, HeldOut]:
    """Choose, fit and calibrate the method on embedded images. Classes are numbered from 0."""

    def choose(features: Features, labels: np.ndarray) -> MethodSpec:
        return method.choose(task, features, labels)._replace(given=given)

    with threads_to_fit(len(labels)):
        held_out = hold_out(choose, features, labels, groups, bool(method.search))
        return CalibratedHead.fit(held_out, features, method.logit_scale), held_out


def _estimates(held_out: HeldOut) -> tuple[Estimate | None, Estimate | None]:
    return held_out.estimate(), held_out.estimate(balanced=True)
