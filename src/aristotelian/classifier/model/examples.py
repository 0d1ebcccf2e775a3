"""The labelled images that a classifier was fitted on, as thumbnails and features."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, fields
from typing import Any, NamedTuple, Self

import numpy as np

from aristotelian.backbones.backbone import Backbone, embed_pixels, joined
from aristotelian.classifier.model.methods import FitMethod
from aristotelian.classifier.model.thumbnails import make_thumbnail
from aristotelian.method.spec import Column
from aristotelian.progress import progress

_BATCH = 64


class Picture(NamedTuple):
    """A named image as the backbone takes it."""

    name: str
    pixels: np.ndarray
    """uint8, already square and at the backbone's size."""


class NewImage(NamedTuple):
    """An image that is known to be readable. `read` gives its pixels, as in a `Picture`, and `group` may be empty."""

    name: str
    label: Any
    group: str
    digest: int
    read: Callable[[], np.ndarray]


def pictures_from(images: Sequence[NewImage], title: str) -> Iterator[Picture]:
    """Read the pixels one image at a time, with a progress bar."""
    return (Picture(each.name, each.read()) for each in progress(images, title, unit=" images"))


def pixel_digest(pixels: np.ndarray) -> int:
    return int.from_bytes(hashlib.sha256(pixels.tobytes()).digest()[:8])


@dataclass(frozen=True)
class Examples:
    """A model's labelled images, sorted by `digests` so that nothing depends on the order in which they came.

    names, labels, digests: (N,)
    groups: (N,) the patient, lesion or part that the user gave for each, or an empty string
    thumbnails: (N,) the bytes of small image files
    features: float32 (N, views, Z) for each column that the method reads, in depth order; view 0 is the image itself
    """

    names: np.ndarray
    labels: np.ndarray
    groups: np.ndarray
    digests: np.ndarray
    thumbnails: np.ndarray
    features: dict[Column, np.ndarray]

    def __len__(self) -> int:
        return len(self.names)

    @property
    def views(self) -> int:
        return next(iter(self.features.values())).shape[1]

    def only(self, rows: np.ndarray) -> Self:
        features = {column: array[rows] for column, array in self.features.items()}
        return type(self)(**{name: array[rows] for name, array in self._arrays().items()}, features=features)

    @classmethod
    def embed(
        cls, backbone: Backbone, method: FitMethod, images: Iterable[NewImage], known: Self | None = None
    ) -> Self:
        """Add `images` to the `known` examples. A repeat of an image is dropped, as it would inflate the estimate."""
        seen = set(known.digests.tolist() if known else ())
        new = list({image.digest: image for image in reversed(list(images)) if image.digest not in seen}.values())
        labels = [*(known.labels.tolist() if known else []), *(image.label for image in new)]
        method.check_size(labels, lambda: backbone)
        if known and not new:
            return known
        columns, views = method.layout(backbone, labels)
        if known:
            columns, views = list(known.features), min(views, known.views)
        examples = cls._embedded(backbone, sorted(new, key=lambda image: image.digest), columns, views)
        if not known:
            return examples
        features = joined([{column: array[:, :views] for column, array in known.features.items()}, examples.features])
        arrays = {name: np.concatenate([old, getattr(examples, name)]) for name, old in known._arrays().items()}
        examples = cls(**arrays, features=features)
        return examples.only(examples.digests.argsort())

    @classmethod
    def _embedded(cls, backbone: Backbone, images: Sequence[NewImage], columns: Sequence[Column], views: int) -> Self:
        features, thumbnails = dict[Column, np.ndarray](), list[bytes]()
        with progress(None, "Embedding", total=views * len(images), unit=" images") as bar:
            for start in range(0, len(images), _BATCH):
                batch = np.stack([image.read() for image in images[start : start + _BATCH]])
                thumbnails += map(make_thumbnail, batch)
                numbers = np.tile(np.arange(views), len(batch))
                for column, array in embed_pixels(
                    backbone, batch.repeat(views, 0), columns, numbers, bar.update
                ).items():
                    if not start:
                        features[column] = np.empty((len(images), views, array.shape[1]), np.float32)
                    features[column][start : start + _BATCH] = array.reshape(len(batch), views, -1)
        names, labels, groups, digests, _ = zip(*images, strict=True)
        texts = np.array(names, object), np.array(labels), np.array(groups, object)
        return cls(*texts, np.array(digests, np.uint64), np.array(thumbnails, object), features)

    def _arrays(self) -> dict[str, np.ndarray]:
        return {field.name: getattr(self, field.name) for field in fields(self) if field.name != "features"}
