"""The contract of our estimators: scikit-learn's interface, a tensor function, and storage as arrays."""

import json
import pkgutil
from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import torch
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data
from torch import Tensor

from aristotelian.method.tensors import as_tensor

Arrays = dict[str, np.ndarray]
# Queries in one step of `scores`, which bounds its memory.
_CHUNK = 1024


class Estimator(BaseEstimator):
    """An estimator that can be stored without pickling. Its class's name identifies it in a stored file."""

    _classes: ClassVar[dict[str, type["Estimator"]]] = {}

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        Estimator._classes.setdefault(cls.__name__, cls)

    def forward(self, features: Tensor) -> Tensor:
        """Map float64 (Q, D) features to encodings or class scores, in operations that ONNX can hold."""
        raise NotImplementedError

    def to_arrays(self) -> Arrays:
        """Give the class's name, the parameters and the fitted state as numeric arrays, for `from_arrays`."""
        check_is_fitted(self)
        return pack(type(self).__name__, self.get_params(deep=False), self._state())

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        """Rebuild the fitted estimator that `to_arrays` gave. Raises `ValueError` or `KeyError` for other arrays."""
        settings = json.loads(arrays["settings"].tobytes())
        # A class is known only once its module has been imported.
        for module in pkgutil.walk_packages([str(Path(__file__).parent)], f"{__package__}."):
            if settings["class"] not in Estimator._classes:
                import_module(module.name)
        kind = Estimator._classes.get(settings["class"])
        if kind is None or not issubclass(kind, cls):
            raise ValueError(f"it holds a {settings['class']}, which is no known {cls.__name__}")
        estimator = kind(**settings["parameters"])
        state = {name: array for name, array in arrays.items() if name != "settings"} | settings["values"]
        estimator._restore(state | {name: np.array(labels) for name, labels in settings["labels"].items()})
        return estimator

    def _state(self) -> dict[str, Any]:
        """Give what must be stored: by default the fitted attributes, whose names end in an underscore."""
        return {name: value for name, value in vars(self).items() if _is_fitted_attribute(name)}

    def _restore(self, state: Mapping[str, Any]) -> None:
        for name in filter(_is_fitted_attribute, state):
            setattr(self, name, state[name])


class Encoder(TransformerMixin, Estimator):
    """A transformer that is fitted without labels. A subclass defines `fit` and `forward`."""

    def transform(self, X: ArrayLike) -> np.ndarray:
        """Encode (N, D) features, in float64."""
        check_is_fitted(self)
        return self.forward(as_tensor(validate_data(self, X, dtype=np.float64, reset=False))).numpy()


class Classifier(ClassifierMixin, Estimator):
    """A classifier that predicts the class with the largest score. A subclass defines `fit` and `forward`."""

    def scores(self, X: ArrayLike) -> np.ndarray:
        """Give (Q, C) scores, in the order of `classes_`."""
        check_is_fitted(self)
        queries = validate_data(self, X, dtype=[np.float64, np.float32], reset=False)
        chunks = np.split(queries, range(self._chunk, len(queries), self._chunk))
        return torch.cat([self.forward(as_tensor(chunk)) for chunk in chunks]).numpy()

    def predict(self, X: ArrayLike) -> np.ndarray:
        best = self.scores(X).argmax(axis=1)
        return self.classes_[best]

    @property
    def _chunk(self) -> int:
        return _CHUNK

    def _validated(self, X: ArrayLike, y: ArrayLike, **options: Any) -> tuple[np.ndarray, np.ndarray]:
        """Check the arguments of `fit` and set `classes_`. Returns the features, and the classes numbered from 0."""
        features, labels = validate_data(self, X, y, **{"dtype": np.float64} | options)
        check_classification_targets(labels)
        self.classes_, numbers = np.unique(labels, return_inverse=True)
        return features, numbers


def pack(kind: str, parameters: Mapping[str, Any], state: Mapping[str, Any]) -> Arrays:
    """Lay out an estimator for storage. Whatever is not a numeric array goes into `settings`, as JSON."""
    arrays, values, labels = {}, {}, {}
    for name, value in state.items():
        if not isinstance(value, np.ndarray):
            values[name] = value
        elif value.dtype.kind in "biuf":
            arrays[name] = value
        else:
            labels[name] = value.tolist()
    settings = {"class": kind, "parameters": parameters, "values": values, "labels": labels}
    text = json.dumps(settings, sort_keys=True, default=np.generic.item)
    return arrays | {"settings": np.frombuffer(text.encode(), np.uint8)}


def _is_fitted_attribute(name: str) -> bool:
    return name.endswith("_") and not name.startswith("_")
