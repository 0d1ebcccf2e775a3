"""`ImageClassifier`: the practitioner's commands, as a scikit-learn estimator."""

import os
from collections.abc import Iterable, Iterator
from itertools import repeat
from pathlib import Path
from typing import Any, Self

import numpy as np
from PIL import Image
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from aristotelian.backbones.catalog import HUB
from aristotelian.classifier.examples import Examples, check_counts
from aristotelian.classifier.model import Explanation, Eye, Model, Verdict
from aristotelian.classifier.pictures import Source, read_pictures
from aristotelian.errors import AristotelianError


class ImageClassifier(ClassifierMixin, BaseEstimator):
    """Classify images from a few labelled ones. An image is a path, a PIL image, or an array (H, W) or (H, W, C).

    Parameters
    ----------
    backbone, image_size, device, weights
        As for `load_backbone`.

    Attributes
    ----------
    classes_ : (C,) array
    method_ : str
        What cross-validation chose.
    estimate_ : (accuracy, low, high, images) or None
        Percentages from nested cross-validation, with a 95% interval. It is None with one image a class.
    """

    def __init__(
        self,
        backbone: str = "dinov2-small",
        *,
        image_size: int = 224,
        device: str = "auto",
        weights: str | os.PathLike[str] = HUB,
    ) -> None:
        self.backbone = backbone
        self.image_size = image_size
        self.device = device
        self.weights = weights

    def fit(self, images: Iterable[Source], labels: Iterable[Any]) -> Self:
        """`labels` are strings or whole numbers."""
        labelled, eye = _labelled(images, labels), Eye.of(self.backbone, self.weights, self.image_size)
        check_counts(len(labelled), [label for _, label in labelled])
        backbone = eye.open(self.device)
        examples = Examples.embed(backbone, read_pictures(labelled, eye.image_size))
        return self._adopt(Model.teach(eye, backbone, examples)[0])

    def add(self, images: Iterable[Source], labels: Iterable[Any]) -> Self:
        """Teach more examples or classes, and choose the method anew. Only the new images are embedded."""
        check_is_fitted(self)
        model = self._model
        pictures = read_pictures(_labelled(images, labels, model.classes[:1].tolist()), model.eye.image_size)
        examples = Examples.embed(model.backbone, pictures, model.examples)
        return self._adopt(Model.teach(model.eye, model.backbone, examples)[0])

    def predict_proba(self, images: Iterable[Source]) -> np.ndarray:
        """(N, C), in the order of `classes_`."""
        rows = [verdict.probabilities for verdict in self._verdicts(images)]
        return np.array(rows).reshape(-1, len(self.classes_))

    def predict(self, images: Iterable[Source]) -> np.ndarray:
        winners = self.predict_proba(images).argmax(axis=1)
        return self.classes_[winners]

    def unfamiliar(self, images: Iterable[Source]) -> np.ndarray:
        """(N,) flags, for images that are unlike every example."""
        return np.array([verdict.unfamiliar for verdict in self._verdicts(images)], bool)

    def explain(self, image: Source) -> Explanation:
        check_is_fitted(self)
        (picture,) = read_pictures([(image, None)], self._model.eye.image_size)
        return self._model.explain(picture)

    def save(self, path: str | os.PathLike[str]) -> None:
        check_is_fitted(self)
        self._model.save(Path(path))

    @classmethod
    def load(
        cls, path: str | os.PathLike[str], *, device: str = "auto", weights: str | os.PathLike[str] | None = None
    ) -> Self:
        """`weights` is the new place of the folder of weights that it was fitted with, if that has moved."""
        model = Model.load(Path(path), device, weights)
        eye = model.eye
        return cls(eye.name, image_size=eye.image_size, device=device, weights=eye.weights)._adopt(model)

    def _adopt(self, model: Model) -> Self:
        self._model = model
        self.classes_, self.method_, self.estimate_ = model.classes, str(model.judge.recipe), model.estimate
        return self

    def _verdicts(self, images: Iterable[Source]) -> Iterator[Verdict]:
        check_is_fitted(self)
        return self._model.verdicts(read_pictures(zip(_several(images), repeat(None)), self._model.eye.image_size))


def _several(images: Iterable[Source]) -> Iterable[Source]:
    one_in_colour = isinstance(images, np.ndarray) and images.ndim == 3 and images.shape[2] in (3, 4)
    if one_in_colour or isinstance(images, str | os.PathLike | Image.Image):
        raise AristotelianError("`images` is a single image or path. Pass a list of them.")
    return images


def _labelled(images: Iterable[Source], labels: Iterable[Any], earlier: Iterable[Any] = ()) -> list[tuple[Source, Any]]:
    images, labels = (
        list(_several(images)),
        [label.item() if isinstance(label, np.generic) else label for label in labels],
    )
    if len(images) != len(labels):
        raise AristotelianError(f"There are {len(images)} images and {len(labels)} labels. Give each image one.")
    if not any(all(isinstance(label, kind) for label in (*earlier, *labels)) for kind in (str, int)):
        raise AristotelianError("A model's labels must be all strings or all whole numbers. Convert them.")
    return list(zip(images, labels, strict=True))
