"""A taught classifier, and the one file that holds it."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from PIL import Image
from torch import Tensor

from aristotelian.backbones.backbone import Backbone, Column, embed_pixels
from aristotelian.backbones.catalog import HUB, RANDOM, BackboneSpec, find_backbone
from aristotelian.classifier.choice import Choice, Estimate, choose, estimate, originals, predict_unseen
from aristotelian.classifier.examples import Examples, Picture
from aristotelian.classifier.judge import Judge
from aristotelian.classifier.methods import METHODS, Dictionary, Recipe
from aristotelian.errors import AristotelianError
from aristotelian.method.tensors import as_tensor
from aristotelian.storage import Format, reading

FORMAT = Format("image-classifier", 1)

_CURE = "Name a file that `aristotelian fit` wrote, restore it from a copy, or fit it again."
_LARGEST = 1024
_BATCH = 32
_NEAREST = 8


@dataclass(frozen=True)
class Eye:
    """Which backbone sees the images. It runs in float32, so that a model gives the same labels everywhere."""

    name: str
    weights: str
    image_size: int
    revision: str | None = None

    @classmethod
    def of(cls, name: str, weights: str | os.PathLike[str], image_size: int) -> Self:
        find_backbone(name).check_image_size(image_size)
        if image_size > _LARGEST:
            raise AristotelianError(f"image_size {image_size} is more than the limit of {_LARGEST}.")
        return cls(
            name, str(weights if weights in (HUB, RANDOM) else Path(weights).expanduser().absolute()), image_size
        )

    @property
    def spec(self) -> BackboneSpec:
        spec = find_backbone(self.name).with_weights(self.weights)
        return replace(spec, revision=self.revision or spec.revision)

    def open(self, device: str) -> Backbone:
        return Backbone(self.spec, self.image_size, device, "fp32")


class Verdict(NamedTuple):
    name: str
    probabilities: np.ndarray
    unfamiliar: bool


class Neighbour(NamedTuple):
    """An example, in the `view` of it that counted: `view % 4` quarter turns, then a mirror from 4 on."""

    name: str
    label: Any
    distance: float
    thumbnail: Image.Image
    view: int


class Explanation(NamedTuple):
    """If `voted`, the `neighbours` decided the label. Otherwise they are merely the nearest examples."""

    image: Image.Image
    label: Any
    confidence: float
    unfamiliar: bool
    method: str
    voted: bool
    neighbours: list[Neighbour]


class Lesson(NamedTuple):
    """What teaching found out, from `examples` without their near-copies. `unseen` are their held-out labels."""

    examples: Examples
    choice: Choice
    unseen: np.ndarray


@dataclass
class Model:
    eye: Eye
    examples: Examples
    judge: Judge
    estimate: Estimate | None
    device: str = "auto"

    @cached_property
    def backbone(self) -> Backbone:
        return self.eye.open(self.device)

    @cached_property
    def classes(self) -> np.ndarray:
        return np.unique(self.examples.labels)

    @classmethod
    def teach(cls, eye: Eye, backbone: Backbone, examples: Examples) -> tuple[Self, Lesson]:
        labels = np.unique(examples.labels, return_inverse=True)[1]
        distinct = examples.only(rows := originals(examples.features, labels))
        lesson = Lesson(
            distinct, choose(distinct.features, labels[rows]), predict_unseen(distinct.features, labels[rows])
        )
        judge, pinned = (
            Judge.fit(lesson.choice, examples.features, labels, rows),
            replace(eye, revision=backbone.revision),
        )
        model = cls(pinned, examples, judge, estimate(lesson.unseen, labels[rows]), str(backbone.device))
        model.backbone = backbone
        return model, lesson

    def verdicts(self, pictures: Iterable[Picture]) -> Iterator[Verdict]:
        """A few pictures at a time, through only the layers that the method needs."""
        pictures = iter(pictures)
        while batch := list(islice(pictures, _BATCH)):
            probabilities, flags = self.judge(self._features(batch))
            yield from map(Verdict, (picture.name for picture in batch), probabilities.numpy(), flags.tolist())

    def explain(self, picture: Picture) -> Explanation:
        features, method, examples = self._features([picture]), self.judge.method, self.examples
        (probabilities,), (unfamiliar,) = self.judge(features)
        if isinstance(method, Dictionary):
            entries = method.voters(features)
        else:
            distances = self.judge.distances(features)[0].clamp_min(0).numpy()
            entries = [(row, 0, float(distances[row])) for row in distances.argsort()[:_NEAREST].tolist()]
        neighbours = []
        for row, view, distance in entries:
            turned = Image.fromarray(examples.thumbnails[row]).rotate(90 * (view % 4))
            thumbnail = turned.transpose(Image.Transpose.FLIP_LEFT_RIGHT) if view >= 4 else turned
            neighbours.append(Neighbour(examples.names[row], examples.labels.tolist()[row], distance, thumbnail, view))
        label, voted = self.classes.tolist()[int(probabilities.argmax())], isinstance(method, Dictionary)
        verdict = (label, float(probabilities.max()), bool(unfamiliar))
        return Explanation(Image.fromarray(picture.pixels), *verdict, str(self.judge.recipe), voted, neighbours)

    def _features(self, pictures: list[Picture]) -> dict[Column, Tensor]:
        pixels = np.stack([picture.pixels for picture in pictures])
        features = embed_pixels(self.backbone, pixels, self.judge.recipe.columns)
        return {column: as_tensor(array) for column, array in features.items()}

    def save(self, path: Path) -> None:
        examples, judge = self.examples, self.judge
        arrays = {"thumbnails": examples.thumbnails, "digests": examples.digests}
        arrays |= {f"features/{layer}.{pooling}": array for (layer, pooling), array in examples.features.items()}
        arrays |= {f"method/{name}": array for name, array in judge.method.arrays.items()}
        details = {
            "backbone": asdict(self.eye),
            "names": examples.names.tolist(),
            "labels": examples.labels.tolist(),
            "columns": list(examples.features),
            "recipe": judge.recipe._asdict(),
            "sharpness": judge.sharpness,
            "reach": judge.reach,
            "estimate": self.estimate and self.estimate._asdict(),
        }
        FORMAT.save_arrays(path, arrays, details)

    @classmethod
    def load(cls, path: Path, device: str = "auto", weights: str | os.PathLike[str] | None = None) -> Self:
        """`weights` is where the folder of weights that it was fitted with now lies."""
        arrays, details = FORMAT.load_arrays(path, _CURE)
        with reading(path, _CURE):
            features = {
                (layer, pooling): arrays[f"features/{layer}.{pooling}"] for layer, pooling in details["columns"]
            }
            names, labels = np.array(details["names"], object), np.array(details["labels"])
            examples = Examples(names, labels, arrays["digests"], arrays["thumbnails"], features)
            recipe = Recipe(**details["recipe"] | {"columns": tuple(map(tuple, details["recipe"]["columns"]))})
            fitted = {name.removeprefix("method/"): arrays[name] for name in arrays if name.startswith("method/")}
            judge = Judge(
                recipe, METHODS[recipe.method](recipe, fitted), features, details["sharpness"], details["reach"]
            )
            eye, expected = Eye(**details["backbone"]), details["estimate"] and Estimate(**details["estimate"])
        if weights and eye.weights in (HUB, RANDOM):
            raise AristotelianError(f"{path} was not fitted with a folder of weights, and takes none.")
        eye = replace(eye, weights=str(Path(weights).expanduser().absolute())) if weights else eye
        return cls(eye, examples, judge, expected, device)
