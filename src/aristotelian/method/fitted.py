"""A `MethodSpec` that has been fitted on labelled images alone, as the image classifier fits it."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import torch
from sklearn import clone
from torch import Tensor

from aristotelian.method.base import Arrays, Classifier, Encoder
from aristotelian.method.spec import Column, MethodSpec
from aristotelian.method.tensors import as_tensor

# For each column, float32 (images, views, width). View 0 is the image itself.
Features = Mapping[Column, np.ndarray]
Rows = np.ndarray | slice

# Images that are scored in one step, which bounds its memory.
_CHUNK = 1024


@dataclass(frozen=True)
class FittedMethod:
    """A method's fitted estimators. Row `i` of their input was view `i % views` of image `i // views`."""

    name: str
    columns: tuple[Column, ...]
    views: int
    encoder: Encoder | None
    classifier: Classifier

    @classmethod
    def fit(cls, spec: MethodSpec, features: Features, labels: np.ndarray, rows: Rows = slice(None)) -> Self:
        """Fit on the images that `rows` selects."""
        stacked = np.concatenate([features[column][rows, : spec.views] for column in spec.columns], axis=2)
        _, views, width = stacked.shape
        vectors, encoder = stacked.reshape(-1, width), None
        if spec.encoder is not None:
            encoder = clone(spec.encoder).fit(vectors)
            vectors = encoder.transform(vectors)
        with warnings.catch_warnings():
            # With about one image a class, scikit-learn suspects a regression problem.
            warnings.filterwarnings("ignore", "The number of unique classes")
            given = spec.given.keywords(np.arange(len(labels))[rows]) if spec.given else {}
            classifier = clone(spec.classifier).fit(vectors, labels[rows].repeat(views), **given)
        return cls(spec.name, tuple(spec.columns), views, encoder, classifier)

    def encode(self, features: Mapping[Column, Tensor]) -> Tensor:
        """Turn float64 (Q, width) columns into the classifier's input."""
        vectors = torch.cat([features[column] for column in self.columns], 1)
        return vectors if self.encoder is None else self.encoder.forward(vectors)

    def scores(self, features: Mapping[Column, Tensor]) -> Tensor:
        """Give (Q, classes) scores, the largest of which is the prediction."""
        return self.classifier.forward(self.encode(features))

    def scores_of(self, features: Features, rows: np.ndarray) -> np.ndarray:
        """Give the scores of the images at `rows`."""
        chunks = np.split(rows, range(_CHUNK, len(rows), _CHUNK))
        queries = ({column: as_tensor(features[column][chunk, 0]) for column in self.columns} for chunk in chunks)
        return np.concatenate([self.scores(each).numpy() for each in queries])

    def stored(self) -> tuple[Arrays, dict[str, Any]]:
        """Give the estimators' arrays, and the rest in a form that JSON can hold."""
        parts = {"encoder": self.encoder, "classifier": self.classifier}
        arrays = {
            f"{part}/{name}": array
            for part, estimator in parts.items()
            if estimator is not None
            for name, array in estimator.to_arrays().items()
        }
        return arrays, {"name": self.name, "columns": self.columns, "views": self.views}

    @classmethod
    def restore(cls, arrays: Mapping[str, np.ndarray], details: Mapping[str, Any]) -> Self:
        encoder, classifier = (with_prefix(arrays, f"{part}/") for part in ("encoder", "classifier"))
        return cls(
            details["name"],
            tuple((layer, pooling) for layer, pooling in details["columns"]),
            details["views"],
            Encoder.from_arrays(encoder) if encoder else None,
            Classifier.from_arrays(classifier),
        )


def with_prefix(arrays: Mapping[str, np.ndarray], prefix: str) -> Arrays:
    """Select the arrays whose names start with `prefix`, and drop it from their names."""
    return {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}
