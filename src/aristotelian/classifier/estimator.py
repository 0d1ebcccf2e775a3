"""`ImageClassifier`: the practitioner's commands, as a scikit-learn estimator."""

import os
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import repeat
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
from PIL import Image
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from aristotelian.backbones.catalog import HUB
from aristotelian.classifier.embedding import columns_of, feature_batches
from aristotelian.classifier.evaluation.files import evaluation_files, write_evaluation
from aristotelian.classifier.evaluation.scoring import evaluate
from aristotelian.classifier.explain.explanation import Explanation, explain
from aristotelian.classifier.inputs.pictures import ImageInput, read_pictures
from aristotelian.classifier.inputs.training_set import read_training_set
from aristotelian.classifier.model.backbone_config import BackboneConfig
from aristotelian.classifier.model.examples import Examples
from aristotelian.classifier.model.export import export
from aristotelian.classifier.model.file import load_model, save_model
from aristotelian.classifier.model.fitted import Model, Prediction
from aristotelian.classifier.model.methods import find_fit_method
from aristotelian.classifier.outputs import weight_files, writable
from aristotelian.classifier.review.audit import audit
from aristotelian.classifier.review.cards import example_files, review_files, write_audit, write_suggestions
from aristotelian.classifier.review.change_table import read_changes
from aristotelian.classifier.review.relabelling import Change, relabelled
from aristotelian.classifier.review.suggestion import check_count, suggest
from aristotelian.errors import AristotelianError
from aristotelian.images.labels.options import ReadOptions
from aristotelian.images.labels.spelling import merged_labels, near_spellings
from aristotelian.locks import sole_writer
from aristotelian.storage import file_digest


class ImageClassifier(ClassifierMixin, BaseEstimator):
    """Classify images from a few labelled ones. An image is a path, a PIL image, or an array (H, W) or (H, W, C).

    Parameters
    ----------
    backbone, image_size, device, weights
        As for `load_backbone`.
    method : str
        The name of a method, as for `aristotelian fit --method`.
    resize : {"stretch", "pad", "crop"}
        How a picture is made square.

    Attributes
    ----------
    classes_ : (C,) array
    method_ : str
        The method that was fitted. For `search` and `paper`, it says what cross-validation chose.
    estimate_, balanced_estimate_ : (accuracy, low, high, images) or None
        Accuracy and balanced accuracy in percent, from cross-validation, each with a 95% interval. They are None with
        one image a class.
    """

    # The file that the model was loaded from or first saved to, and that file's digest at the time.
    _origin: tuple[Path, str] | None = None

    def __init__(
        self,
        backbone: str = "dinov2-small",
        *,
        image_size: int = 224,
        device: str = "auto",
        weights: str | os.PathLike[str] = HUB,
        method: str = "blend",
        resize: str = "stretch",
    ) -> None:
        self.backbone = backbone
        self.image_size = image_size
        self.device = device
        self.weights = weights
        self.method = method
        self.resize = resize

    def fit(
        self,
        images: Iterable[ImageInput],
        labels: Iterable[Any],
        *,
        groups: Iterable[Any] | None = None,
        skip_conflicts: bool = False,
    ) -> Self:
        """Embed the images and fit the method. `labels` are strings or whole numbers.

        Images with the same entry in `groups`, such as a patient, are held out together when accuracy is estimated.
        A picture that is given under two labels is an error, or with `skip_conflicts` is left out.
        """
        labelled, config = _labelled(images, labels), self._config()
        method, names = find_fit_method(self.method), _group_names(groups, len(labelled))
        method.check_size([label for _, label in labelled], lambda: config.load(self.device))
        config, pictures, notes = read_training_set(labelled, config, skip_conflicts=skip_conflicts, groups=names)
        _warn(notes)
        backbone = config.load(self.device)
        self._origin = None
        return self._set_model(Model.fit(config, backbone, method, Examples.embed(backbone, method, pictures))[0])

    def add(
        self,
        images: Iterable[ImageInput],
        labels: Iterable[Any],
        *,
        groups: Iterable[Any] | None = None,
        skip_conflicts: bool = False,
    ) -> Self:
        """Add examples or classes, and fit the method again. Only the new images are embedded."""
        check_is_fitted(self)
        model = self._model
        labelled = _labelled(images, labels, model.classes.tolist())
        names = _group_names(groups, len(labelled))
        _, pictures, notes = read_training_set(
            labelled, model.config, model.examples, skip_conflicts=skip_conflicts, groups=names
        )
        _warn(notes)
        examples = Examples.embed(model.backbone, model.fit_method, pictures, model.examples)
        return self._set_model(Model.fit(model.config, model.backbone, model.fit_method, examples)[0])

    def predict_proba(self, images: Iterable[ImageInput]) -> np.ndarray:
        """Give (N, C) probabilities, in the order of `classes_`."""
        rows = [prediction.probabilities for prediction in self._predictions(images)]
        return np.array(rows).reshape(-1, len(self.classes_))

    def predict(self, images: Iterable[ImageInput]) -> np.ndarray:
        winners = self.predict_proba(images).argmax(axis=1)
        return self.classes_[winners]

    def unfamiliar(self, images: Iterable[ImageInput]) -> np.ndarray:
        """Flag each image that is unlike every example."""
        return np.array([prediction.unfamiliar for prediction in self._predictions(images)], bool)

    def explain(self, image: ImageInput) -> Explanation:
        check_is_fitted(self)
        (picture,) = read_pictures([(image, None)], self._model.config)
        return explain(self._model, picture)

    def evaluate(
        self,
        images: Iterable[ImageInput],
        labels: Iterable[Any],
        *,
        groups: Iterable[Any] | None = None,
        skip_seen: bool = False,
        skip_conflicts: bool = False,
        output: str | os.PathLike[str] | None = None,
    ) -> dict[str, Any]:
        """Score the model, and give what `aristotelian evaluate` puts in `metrics.json`. `output` is for its files.

        It warns of images that the model was fitted on, and others of their `groups`. `skip_seen` leaves those out.
        """
        check_is_fitted(self)
        model = self._model
        labelled = _labelled(images, labels, model.classes.tolist())
        files = evaluation_files(Path(output), self._inputs(image for image, _ in labelled)) if output else None
        names = _group_names(groups, len(labelled))
        _, pictures, notes = read_training_set(
            labelled, model.config, skip_conflicts=skip_conflicts, groups=names, keep_scale=True
        )
        result = evaluate(model, pictures, skip_seen, "pass skip_seen=True")
        _warn([*notes, *result.notes])
        if files:
            write_evaluation(result, files, f"Evaluation of {self._name()}")
        return result.metrics

    def audit(self, *, output: str | os.PathLike[str] | None = None) -> pd.DataFrame:
        """List every example, the likeliest wrong label first. `output` is a CSV to write, with its page beside it."""
        check_is_fitted(self)
        files = review_files(Path(output), self._inputs()) if output else None
        review = audit(self._model)
        if files:
            write_audit(review, self._model, files, self._name())
        return pd.DataFrame(review.columns)

    def relabel(self, changes: Mapping[Any, Any] | str | os.PathLike[str]) -> Self:
        """Map examples' paths to new labels, or to None to remove them, and fit again without embedding anything.

        `changes` may also be the table that `aristotelian relabel` takes.
        """
        check_is_fitted(self)
        model = self._model
        if isinstance(changes, str | os.PathLike):
            listed = read_changes(Path(changes), model.examples, ReadOptions())
        else:
            listed = [
                Change(str(path), None if pd.isna(label) else label, "A change") for path, label in changes.items()
            ]
        examples, notes = relabelled(model, listed)
        _warn(notes)
        return self if examples is model.examples else self._set_model(model.refit(examples)[0])

    def suggest(
        self, images: Iterable[ImageInput], n: int = 20, *, output: str | os.PathLike[str] | None = None
    ) -> pd.DataFrame:
        """List the `n` images most worth labelling, indexed by position in `images`. `output` is as in `audit`."""
        check_is_fitted(self)
        check_count(n)
        sources = list(_several(images))
        if output and not all(isinstance(source, str | os.PathLike) for source in sources):
            raise AristotelianError("`output` lists files for `add` to read. Pass paths as `images`, or no `output`.")
        files = review_files(Path(output), self._inputs(sources)) if output else None
        _, pictures, notes = read_training_set([(each, None) for each in sources], self._model.config, keep_scale=True)
        _warn(notes)
        review = suggest(self._model, pictures, n)
        if files:
            write_suggestions(review, self._model, pictures, files, self._name())
        return pd.DataFrame(review.columns, review.rows)

    def embed(self, images: Iterable[ImageInput], *, layers: Sequence[str] | None = None) -> pd.DataFrame:
        """Give the table that `aristotelian embed` writes. After `fit`, it uses the fitted model's settings."""
        fitted = hasattr(self, "_model")
        config = self._model.config if fitted else self._config()
        backbone = self._model.backbone if fitted else config.load(self.device)
        columns = columns_of(backbone, layers)
        _, pictures, notes = read_training_set([(each, None) for each in _several(images)], config, keep_scale=fitted)
        if not pictures:
            raise AristotelianError("There are no images to embed. Pass at least one.")
        _warn(notes)
        return pa.concat_tables(feature_batches(backbone, pictures, columns)).to_pandas()

    def export(self, path: str | os.PathLike[str]) -> None:
        """Write the trimmed network and the classifier as one ONNX file."""
        check_is_fitted(self)
        with sole_writer(file := writable(Path(path), self._inputs())):
            export(replace(self._model, device="cpu"), file)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model. It refuses to overwrite changes that were made to the file since it was loaded from it."""
        check_is_fitted(self)
        file = Path(path).resolve()
        with sole_writer(file):
            if self._origin and self._origin[0] == file and file.exists() and file_digest(file) != self._origin[1]:
                raise AristotelianError(
                    f"{path} has changed since this model was loaded or saved, and saving would undo that change. "
                    "Load it again and repeat your own change, or save under another name."
                )
            save_model(self._model, file)
            if not self._origin or self._origin[0] == file:
                self._origin = file, file_digest(file)

    @classmethod
    def load(
        cls, path: str | os.PathLike[str], *, device: str = "auto", weights: str | os.PathLike[str] | None = None
    ) -> Self:
        """Read a model file. If it was fitted with a folder of weights that has moved, `weights` is the new path."""
        # The digest is taken first, so that a change during the load counts as a change.
        origin = (Path(path).resolve(), file_digest(Path(path))) if Path(path).is_file() else None
        model = load_model(Path(path), device, weights)
        config = model.config
        loaded = cls(
            config.name,
            image_size=config.image_size,
            device=device,
            weights=config.weights,
            method=model.fit_method.name,
            resize=config.resize,
        )
        loaded._origin = origin
        return loaded._set_model(model)

    def _inputs(self, images: Iterable[ImageInput] = ()) -> list[Path]:
        """List the files that no output may overwrite."""
        model, given = self._model, [Path(image) for image in images if isinstance(image, str | os.PathLike)]
        own = [self._origin[0]] if self._origin else []
        return [*own, *given, *example_files(model), *weight_files(model.config.weights)]

    def _name(self) -> str:
        return str(self._origin[0]) if self._origin else "MODEL"

    def _config(self) -> BackboneConfig:
        return BackboneConfig.of(self.backbone, self.weights, self.image_size, self.resize)

    def _set_model(self, model: Model) -> Self:
        self._model = model
        self.classes_, self.method_, self.estimate_ = model.classes, model.head.method.name, model.estimate
        self.balanced_estimate_ = model.balanced_estimate
        return self

    def _predictions(self, images: Iterable[ImageInput]) -> Iterator[Prediction]:
        check_is_fitted(self)
        return self._model.predict(read_pictures(zip(_several(images), repeat(None)), self._model.config))


def _several(images: Iterable[ImageInput]) -> Iterable[ImageInput]:
    one_in_colour = isinstance(images, np.ndarray) and images.ndim == 3 and images.shape[2] in (3, 4)
    if one_in_colour or isinstance(images, str | os.PathLike | Image.Image):
        raise AristotelianError("`images` is a single image or path. Pass a list of them.")
    return images


def _labelled(
    images: Iterable[ImageInput], labels: Iterable[Any], earlier: Sequence[Any] = ()
) -> list[tuple[ImageInput, Any]]:
    images, labels = (
        list(_several(images)),
        [label.item() if isinstance(label, np.generic) else label for label in labels],
    )
    if len(images) != len(labels):
        raise AristotelianError(f"There are {len(images)} images and {len(labels)} labels. Give each image one.")
    if not any(all(isinstance(label, kind) for label in (*earlier, *labels)) for kind in (str, int)):
        raise AristotelianError("A model's labels must be all strings or all whole numbers. Convert them.")
    if labels and isinstance(labels[0], str):
        labels = list(map(merged_labels(labels, earlier).get, labels))
        _warn(near_spellings(labels, earlier))
    return list(zip(images, labels, strict=True))


def _group_names(groups: Iterable[Any] | None, count: int) -> list[str | None] | None:
    """None and NaN mean that an image has no group."""
    if groups is None:
        return None
    names = [None if group is None or group != group else str(group) for group in groups]
    if len(names) != count:
        raise AristotelianError(f"There are {count} images and {len(names)} groups. Give each image one, or None.")
    return names


def _warn(notes: Iterable[str]) -> None:
    for note in notes:
        warnings.warn(note.removeprefix("Warning: "), stacklevel=3)
