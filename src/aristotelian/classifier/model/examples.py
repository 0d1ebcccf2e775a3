"""The labelled images that a classifier was fitted on, as thumbnails and features."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np

from aristotelian.backbones.backbone import joined
from aristotelian.classifier.inputs.pictures import NewImage, Picture
from aristotelian.classifier.model.backbones import Backbones
from aristotelian.classifier.model.extras import Extras
from aristotelian.classifier.model.methods import FitMethod
from aristotelian.classifier.model.thumbnails import make_thumbnail
from aristotelian.images.labels.options import ReadOptions
from aristotelian.method.given import Given
from aristotelian.method.spec import Column
from aristotelian.progress import progress

_BATCH = 64
_PER_IMAGE = ("names", "labels", "groups", "digests", "thumbnails", "picked", "vetted", "cameras")


class GroupRule(NamedTuple):
    """How the user named the groups: by a table's column, by a pattern in the paths, or by neither."""

    group_column: str | None = None
    group_pattern: str | None = None

    @classmethod
    def of(cls, options: ReadOptions) -> Self:
        return cls(options.group_column, options.group_pattern)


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
    picked: (N,) whether the model had a say in choosing or labelling each, so that it is no fair test of the model
    vetted: (N,) whether each was left as it was while others were corrected
    cameras: (N, 3) what `measure_camera` gave for each, or NaN
    features: float32 (N, views, Z) for each column that the method reads, in depth order; view 0 is the image itself
    suggested: the digests of the images that `suggest` has picked, which count as `picked` once they are added
    corrections: for each `relabel` so far, the stamp of its table, or an empty string
    overruled: the earlier label of each example that was a fair test until `relabel` moved or removed it
    """

    names: np.ndarray
    labels: np.ndarray
    groups: np.ndarray
    digests: np.ndarray
    thumbnails: np.ndarray
    picked: np.ndarray
    vetted: np.ndarray
    cameras: np.ndarray
    features: dict[Column, np.ndarray]
    group_rule: GroupRule = field(default_factory=GroupRule)
    suggested: np.ndarray = field(default_factory=lambda: np.empty(0, np.uint64))
    corrections: tuple[str, ...] = ()
    overruled: tuple[Any, ...] = ()
    extras: Extras = field(default_factory=Extras)

    def __len__(self) -> int:
        return len(self.names)

    @property
    def views(self) -> int:
        return next(iter(self.features.values())).shape[1]

    @property
    def widths(self) -> dict[Column, int]:
        return {column: array.shape[2] for column, array in self.features.items()}

    def only(self, rows: np.ndarray) -> Self:
        features = {column: array[rows] for column, array in self.features.items()}
        arrays = {name: getattr(self, name)[rows] for name in _PER_IMAGE}
        return replace(self, **arrays, features=features, extras=self.extras.for_examples(arrays["digests"]))

    @property
    def given(self) -> Given:
        """What the method `informed` is fitted on besides."""
        return self.extras.given(self.features, self.digests, np.unique(self.labels))

    def regrouped(self, images: Iterable[NewImage]) -> Self:
        """Give each example that recurs among `images` the group that it has there, if it has one."""
        given = {image.digest: image.group for image in images if image.group}
        return replace(self, groups=np.array(list(map(given.get, self.digests.tolist(), self.groups)), object))

    def with_suggested(self, digests: Iterable[int]) -> Self:
        return replace(self, suggested=np.union1d(self.suggested, np.fromiter(digests, np.uint64)))

    def corrected_from(self, before: Self) -> Self:
        """Record how these examples differ from those `before`, apart from whole classes that were renamed or removed.

        People correct the labels that the model doubts, and leave those that it agrees with. So all the labels then
        agree with it more than new ones would.
        """
        labels = dict(zip(self.digests.tolist(), self.labels.tolist(), strict=True))
        moves = list(zip(before.labels.tolist(), map(labels.get, before.digests.tolist()), strict=True))
        fates = Counter(old for old, _ in set(moves))
        whole = {old: new for old, new in moves if fates[old] == 1}
        changed = np.array([old != new and old not in whole for old, new in moves])
        lost = [
            whole.get(label, label) for label in (*before.overruled, *before.labels[changed & ~before.picked].tolist())
        ]
        return replace(
            self,
            picked=self.picked | np.isin(self.digests, before.digests[changed]),
            vetted=self.vetted | changed.any(),
            extras=self.extras.renamed(whole),
            overruled=tuple(filter(set(labels.values()).__contains__, lost)),
        )

    @classmethod
    def embed(
        cls, backbones: Backbones, method: FitMethod, images: Iterable[NewImage], known: Self | None = None
    ) -> Self:
        """Add `images` to the `known` examples. A repeat of an image is dropped, as it would inflate the estimate."""
        seen = set(known.digests.tolist() if known else ())
        new = list({image.digest: image for image in reversed(list(images)) if image.digest not in seen}.values())
        labels = [*(known.labels.tolist() if known else []), *(image.label for image in new)]
        method.check_size(labels, lambda: backbones)
        if known and not new:
            return known
        columns, views = method.layout(backbones, labels)
        if known:
            columns, views = list(known.features), min(views, known.views)
        examples = cls._embedded(backbones, sorted(new, key=lambda image: image.digest), columns, views)
        extras = known.extras if known else Extras()
        if method.informed:
            extras = extras.with_copies(backbones, new, columns)
        if not known:
            return replace(examples, extras=extras)
        features = joined([{column: array[:, :views] for column, array in known.features.items()}, examples.features])
        examples = replace(examples, picked=np.isin(examples.digests, known.suggested))
        arrays: dict[str, Any] = {
            name: np.concatenate([getattr(known, name), getattr(examples, name)]) for name in _PER_IMAGE
        }
        examples = replace(known, **arrays, features=features, extras=extras)
        return examples.only(examples.digests.argsort())

    @classmethod
    def _embedded(cls, backbones: Backbones, images: Sequence[NewImage], columns: Sequence[Column], views: int) -> Self:
        features, thumbnails = dict[Column, np.ndarray](), list[bytes]()
        with progress(None, "Embedding", total=views * len(images), unit=" images") as bar:
            for start in range(0, len(images), _BATCH):
                batch = np.stack([image.read() for image in images[start : start + _BATCH]])
                thumbnails += map(make_thumbnail, batch)
                numbers = np.tile(np.arange(views), len(batch))
                for column, array in backbones.embed(batch.repeat(views, 0), columns, numbers, bar.update).items():
                    if not start:
                        features[column] = np.empty((len(images), views, array.shape[1]), np.float32)
                    features[column][start : start + _BATCH] = array.reshape(len(batch), views, -1)
        names, labels, groups, digests, *_, cameras = zip(*images, strict=True)
        texts = np.array(names, object), np.array(labels), np.array(groups, object)
        picked, vetted = np.zeros((2, len(images)), bool)
        arrays = np.array(digests, np.uint64), np.array(thumbnails, object), picked, vetted, np.array(cameras, float)
        return cls(*texts, *arrays, features)
