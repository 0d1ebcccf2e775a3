"""What the method `informed` learns from beside a model's examples: altered copies, names and unlabelled images."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from aristotelian.backbones.backbone import joined
from aristotelian.classifier.inputs.pictures import NewImage
from aristotelian.classifier.model.backbones import Backbones
from aristotelian.images.altered import COPIES, MOST_ALTERED, altered_copies
from aristotelian.method.fitted import Features
from aristotelian.method.given import Given
from aristotelian.method.spec import Column
from aristotelian.progress import progress

# Every fold of a fit learns from the unlabelled images again.
MOST_UNLABELLED = 2000
_BATCH = 16


@dataclass(frozen=True)
class Embedded:
    """The float32 (N, copies, Z) `features` of the images that have these `digests`, in ascending order."""

    digests: np.ndarray = field(default_factory=lambda: np.empty(0, np.uint64))
    features: dict[Column, np.ndarray] = field(default_factory=dict)

    def only(self, marks: np.ndarray) -> "Embedded":
        features = {column: array[marks] for column, array in self.features.items()}
        return Embedded(self.digests[marks], features) if marks.any() else Embedded()

    def joined(self, other: "Embedded") -> "Embedded":
        if not (len(self.digests) and len(other.digests)):
            return self if len(self.digests) else other
        order = (digests := np.r_[self.digests, other.digests]).argsort()
        features = joined([self.features, other.features])
        return Embedded(digests[order], {column: array[order] for column, array in features.items()})


@dataclass(frozen=True)
class Extras:
    """The `copies` of some examples, and the `unlabelled` images.

    `descriptions` maps labels to what the user calls their classes. `names` has the embedding of each such text.
    It is empty if the model uses no names.
    """

    copies: Embedded = field(default_factory=Embedded)
    unlabelled: Embedded = field(default_factory=Embedded)
    descriptions: dict[str, str] = field(default_factory=dict)
    names: dict[str, np.ndarray] = field(default_factory=dict)

    def for_examples(self, digests: np.ndarray) -> Self:
        """Drop the copies of examples that have gone, and the unlabelled images that have become examples."""
        copies = self.copies.only(np.isin(self.copies.digests, digests))
        return replace(self, copies=copies, unlabelled=self.unlabelled.only(~np.isin(self.unlabelled.digests, digests)))

    def with_copies(self, backbones: Backbones, images: Sequence[NewImage], columns: Sequence[Column]) -> Self:
        """Keep copies of the examples with the least digests, among those that have them and these new `images`.

        Only the first backbone embeds them. It is the earlier layers that see the camera most.
        """
        chosen = np.sort(np.r_[self.copies.digests, np.array([each.digest for each in images], np.uint64)])
        chosen, own = chosen[:MOST_ALTERED], list(backbones.sources(columns)[backbones.config.name])
        new = _embed(backbones, [each for each in images if each.digest <= int(chosen[-1])], own, altered=True)
        return replace(self, copies=self.copies.only(np.isin(self.copies.digests, chosen)).joined(new))

    def with_unlabelled(
        self, backbones: Backbones, images: Iterable[NewImage], examples: np.ndarray, columns: Sequence[Column]
    ) -> Self:
        """Embed those `images` that repeat neither each other nor the `examples`, which are digests."""
        known = set(examples.tolist())
        distinct = list({each.digest: each for each in images if each.digest not in known}.values())
        return replace(self, unlabelled=_embed(backbones, distinct, columns, altered=False))

    def texts(self, classes: Iterable[Any]) -> list[str]:
        return [self.descriptions.get(str(label), str(label)) for label in classes]

    def lacking_names(self, labels: Iterable[Any]) -> list[str]:
        return sorted(set(self.texts(labels)) - set(self.names))

    def with_names(
        self, backbones: Callable[[], Backbones], labels: Iterable[Any], descriptions: Mapping[str, str]
    ) -> Self:
        """Take on more `descriptions`, and embed each label's text that has no embedding yet."""
        described = replace(self, descriptions={**self.descriptions, **descriptions})
        texts = described.lacking_names(labels)
        embeddings = backbones().embed_names(texts) if texts else ()
        return replace(described, names=self.names | dict(zip(texts, embeddings, strict=True)))

    def renamed(self, moves: Mapping[Any, Any]) -> Self:
        """Move the descriptions of whole classes to their new labels, unless those have their own. None is no label."""
        old = {str(label): new for label, new in moves.items() if new != label}
        moved = {str(old[label]): text for label, text in self.descriptions.items() if old.get(label) is not None}
        return replace(
            self, descriptions=moved | {label: text for label, text in self.descriptions.items() if label not in old}
        )

    def given(self, features: Features, digests: np.ndarray, classes: np.ndarray) -> Given:
        """Lay these out for a method that reads all the `features` of the examples with these `digests`."""
        given = Given(names=np.stack([self.names[text] for text in self.texts(classes)]) if self.names else None)
        if len(self.unlabelled.digests):
            given = given._replace(
                unlabelled=np.hstack([self.unlabelled.features[column][:, 0] for column in features])
            )
        if len(self.copies.digests):
            owners = np.searchsorted(digests, self.copies.digests).repeat(COPIES)
            before = {column: array[owners, 0] for column, array in features.items()}
            after = before | {column: array.reshape(len(owners), -1) for column, array in self.copies.features.items()}
            pairs = np.stack([np.hstack(list(each.values())) for each in (before, after)], axis=1)
            given = given._replace(copies=pairs, owners=owners)
        return given


def _embed(backbones: Backbones, images: Sequence[NewImage], columns: Sequence[Column], altered: bool) -> Embedded:
    if not images:
        return Embedded()
    images, pieces = sorted(images, key=lambda each: each.digest), []
    title, count = ("Embedding altered copies", COPIES) if altered else ("Embedding unlabelled images", 1)
    with progress(None, title, total=count * len(images), unit=" images") as bar:
        for batch in (images[start : start + _BATCH] for start in range(0, len(images), _BATCH)):
            pixels = [altered_copies(each.read(), each.digest) if altered else each.read()[None] for each in batch]
            pieces.append(backbones.embed(np.concatenate(pixels), columns, None, bar.update))
    features = {column: array.reshape(len(images), count, -1) for column, array in joined(pieces).items()}
    return Embedded(np.array([each.digest for each in images], np.uint64), features)
