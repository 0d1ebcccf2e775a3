"""`ImageClassifier`: a scikit-learn estimator that does all that the classifier's commands do."""

import os
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from aristotelian.backbones.backbone import Backbone
from aristotelian.backbones.catalog import HUB
from aristotelian.classifier.embedding import feature_batches, feature_columns, write_features
from aristotelian.classifier.evaluation.files import evaluation_files, write_evaluation
from aristotelian.classifier.evaluation.scoring import evaluate
from aristotelian.classifier.explain.explanation import Explanation, explain
from aristotelian.classifier.inputs.pictures import ImageInput, UnreadableImages, read_pictures
from aristotelian.classifier.inputs.sources import (
    PathInput,
    Sources,
    as_images,
    files_among,
    find_images,
    labelled_sources,
    unlabelled_sources,
)
from aristotelian.classifier.inputs.training_set import TrainingSet, check_enough_left, read_training_set
from aristotelian.classifier.model.backbone_config import BackboneConfig
from aristotelian.classifier.model.examples import Examples
from aristotelian.classifier.model.export import export
from aristotelian.classifier.model.file import header_digest, load_model, save_model
from aristotelian.classifier.model.fitted import Model, Prediction
from aristotelian.classifier.model.held_out import HeldOut
from aristotelian.classifier.model.methods import FitMethod, find_fit_method
from aristotelian.classifier.outputs import weight_files, writable
from aristotelian.classifier.predictions import write_predictions
from aristotelian.classifier.report.page import save_with_report, writable_model
from aristotelian.classifier.report.summary import summary
from aristotelian.classifier.review.audit import audit
from aristotelian.classifier.review.cards import review_files, write_audit, write_suggestions
from aristotelian.classifier.review.change_table import read_changes
from aristotelian.classifier.review.relabelling import Change, relabelled
from aristotelian.classifier.review.suggestion import fresh_rows, suggest
from aristotelian.errors import AristotelianError
from aristotelian.images.labels.folders import may_hold_labels
from aristotelian.images.labels.listing import Listing, counted
from aristotelian.images.labels.options import ReadOptions
from aristotelian.locks import sole_writer
from aristotelian.progress import progress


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
    summary_ : list of str
        The lines that `aristotelian fit` prints. A model that was only loaded has none.
    """

    # The file that the model was loaded from or first saved to, and that file's digest at the time.
    _origin: tuple[Path, str] | None = None
    # The file whose lock `editing` holds.
    _locked: Path | None = None

    def __init__(
        self,
        backbone: str = "dinov2-small",
        *,
        image_size: int = 224,
        device: str = "auto",
        weights: PathInput = HUB,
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
        images: Iterable[ImageInput] | PathInput,
        labels: Iterable[Any] | None = None,
        *,
        groups: Iterable[Any] | None = None,
        output: PathInput | None = None,
        **reading: Any,
    ) -> Self:
        """Embed the images and fit the method. `output` is a model file to write, with its report beside it.

        `labels` are strings or whole numbers. Images with the same entry in `groups`, such as a patient, are held out
        together when accuracy is estimated. `skip_unreadable=True` leaves out the images that cannot be read, and
        `skip_conflicts=True` those that are given under two labels.

        Without `labels`, `images` is a folder of class folders or a table. The command's other flags for reading it
        are then keywords too, such as `per_class=20` or `exclude=["*_mask.png"]`.
        """
        config, method = self._config(), find_fit_method(self.method)
        sources = labelled_sources(images, labels, groups, ReadOptions(**reading), "train")
        self._warn(sources.notes)
        method.check_size(sources.labels, lambda: config.load(self.device))
        file = writable_model(Path(output), [*sources.files, *weight_files(config.weights)]) if output else None
        found = self._decode(sources, config)
        with sole_writer(file) if file else nullcontext():
            self._fit(found, found.config.load(self.device), method)
            self._origin = None
            if file:
                self._save_with_report(file)
        return self

    def add(
        self,
        images: Iterable[ImageInput] | PathInput,
        labels: Iterable[Any] | None = None,
        *,
        groups: Iterable[Any] | None = None,
        label: str | None = None,
        **reading: Any,
    ) -> Self:
        """Add examples or classes, given as for `fit`, and fit the method again. Only the new images are embedded.

        With `label`, `images` is the path of one image, or of one folder of images, of that class.
        """
        model, classes = self._fitted(), self.classes_.tolist()
        if labels is None and isinstance(images, str | os.PathLike):
            if label is None and Path(images).is_dir() and not may_hold_labels(Path(images)):
                raise AristotelianError(
                    f"{images} has no class folders. If its images are all of one class, name it with --label."
                )
            if not isinstance(classes[0], str):
                raise AristotelianError(
                    f"The labels of {self._name()} are numbers, and those of files are text. Use `add` in Python, "
                    "with `labels`."
                )
        sources = labelled_sources(images, labels, groups, ReadOptions(**reading), "train", classes, label)
        self._warn(sources.notes)
        model.fit_method.check_size(sources.labels, lambda: model.backbone, classes)
        found = self._decode(sources, model.config, model.examples)
        return self._fit(found, model.backbone, model.fit_method, model.examples)

    def predict_proba(self, images: Iterable[ImageInput]) -> np.ndarray:
        """Give (N, C) probabilities, in the order of `classes_`."""
        rows = [prediction.probabilities for prediction in self._predictions(images)]
        return np.array(rows).reshape(-1, len(self.classes_))

    def predict(self, images: Iterable[ImageInput]) -> np.ndarray:
        """Give the likeliest label of each image."""
        winners = self.predict_proba(images).argmax(axis=1)
        return self.classes_[winners]

    def unfamiliar(self, images: Iterable[ImageInput]) -> np.ndarray:
        """Flag each image that is unlike every example."""
        return np.array([prediction.unfamiliar for prediction in self._predictions(images)], bool)

    def write_predictions(
        self, images: Iterable[ImageInput], output: PathInput, *, top: int = 1, skip_unreadable: bool = False
    ) -> tuple[int, int]:
        """Write the CSV of `aristotelian predict`, and give the numbers of images and of unfamiliar ones.

        Folders among `images` are searched. Memory does not grow with the number of images in them.
        """
        if top < 1:
            raise AristotelianError(f"--top is {top}. Give it 1 or more.")
        model, places, listing = self._fitted(), list(as_images(images)), Listing(Path())
        file = writable(Path(output), self._inputs(files_among(find_images(places))), "predictions")
        total = sum(1 for _ in find_images(places, listing))
        self._warn(listing.notes)
        found = progress(find_images(places), "Predicting", total=total, unit=" images")
        skipped: list[str] = []
        pictures = read_pictures(found, model.config, skipped if skip_unreadable else None)
        try:
            return write_predictions(model, pictures, top, file)
        except UnreadableImages as error:
            raise AristotelianError(f"{error}\nTo go on without them, {self._advice('skip_unreadable')}.") from error
        finally:
            self._warn(f"Skipped {fault}" for fault in skipped)

    def explain(self, image: ImageInput, *, output: PathInput | None = None) -> Explanation:
        """Find the examples behind an image's label. `output` is a figure to draw, as PNG, JPEG, PDF or SVG."""
        model, suffix = self._fitted(), Path(output or "").suffix[1:].lower()
        if output and suffix not in ("png", "jpg", "jpeg", "pdf", "svg"):
            raise AristotelianError(f"{output} should end in .png, .jpg, .pdf or .svg.")
        file = writable(Path(output), self._inputs(files_among([image])), "figure") if output else None
        (picture,) = read_pictures([image], model.config)
        why = explain(model, picture)
        if file:
            from aristotelian.classifier.explain.figure import write_figure  # matplotlib is slow to import.

            write_figure(why, file, suffix)
        return why

    def evaluate(
        self,
        images: Iterable[ImageInput] | PathInput,
        labels: Iterable[Any] | None = None,
        *,
        groups: Iterable[Any] | None = None,
        skip_seen: bool = False,
        output: PathInput | None = None,
        **reading: Any,
    ) -> dict[str, Any]:
        """Score the model on images that are given as for `fit`, and give the content of `metrics.json`.

        It warns of images that the model was fitted on, and others of their `groups`. `skip_seen` leaves those out.
        `output` is a folder for the files of `aristotelian evaluate`.
        """
        model = self._fitted()
        sources = labelled_sources(images, labels, groups, ReadOptions(**reading), "test", self.classes_.tolist())
        self._warn(sources.notes)
        files = evaluation_files(Path(output), list(self._inputs(sources.files))) if output else None
        found = self._decode(sources, model.config, keep_scale=True)
        result = evaluate(model, found.pictures, skip_seen, self._advice("skip_seen"))
        self._warn(result.notes)
        if files:
            name = self._name()
            title = f"{Path(name).name} on {sources.origin}" if sources.origin else f"Evaluation of {name}"
            write_evaluation(result, files, title)
        return result.metrics

    def audit(self, *, output: PathInput | None = None) -> pd.DataFrame:
        """List every example, the likeliest wrong label first. `output` is a CSV to write, with its page beside it."""
        model = self._fitted()
        files = review_files(Path(output), list(self._inputs())) if output else None
        review = audit(model)
        if files:
            write_audit(review, model, files, self._name())
        return pd.DataFrame(review.columns)

    def relabel(
        self, changes: Mapping[Any, Any] | PathInput, *, path_column: str | None = None, label_column: str | None = None
    ) -> Self:
        """Map examples' paths to new labels, or to None to remove them, and fit again without embedding anything.

        `changes` may also be the table that `aristotelian relabel` takes, whose columns the keywords can name.
        """
        model = self._fitted()
        if isinstance(changes, str | os.PathLike):
            options = ReadOptions(path_column=path_column, label_column=label_column)
            listed = read_changes(Path(changes), model.examples, options)
        else:
            listed = [
                Change(str(path), None if pd.isna(label) else label, "A change") for path, label in changes.items()
            ]
        examples, notes = relabelled(model, listed)
        self._warn(notes)
        return self if examples is model.examples else self._set_model(*model.refit(examples))

    def suggest(
        self,
        images: Iterable[ImageInput],
        n: int = 20,
        *,
        output: PathInput | None = None,
        skip_unreadable: bool = False,
    ) -> pd.DataFrame:
        """List the `n` images most worth labelling. Folders among `images` are searched, and `output` is as in `audit`.

        The index is the position among the images that were read. `attrs["candidates"]` counts those that were new.
        """
        if n < 1:
            raise AristotelianError(f"The number of images to suggest is {n}. Ask for 1 or more.")
        model, sources = self._fitted(), unlabelled_sources(images, skip_unreadable)
        if output and len(sources.files) < len(sources.images):
            raise AristotelianError("`output` lists files for `add` to read. Pass paths as `images`, or no `output`.")
        files = review_files(Path(output), list(self._inputs(sources.files))) if output else None
        self._warn(sources.notes)
        pictures = self._decode(sources, model.config, keep_scale=True).pictures
        fresh = fresh_rows(model, pictures)
        if repeats := len(pictures) - len(fresh):
            self._inform(f"Leaving out {counted(repeats, 'image')} that the model has already, or that came twice.")
        review = suggest(model, pictures, fresh, n)
        if files:
            write_suggestions(review, model, pictures, files, self._name())
        table = pd.DataFrame(review.columns, review.rows)
        table.attrs["candidates"] = len(fresh)
        return table

    def embed(
        self, images: Iterable[ImageInput], *, layers: Sequence[str] | None = None, skip_unreadable: bool = False
    ) -> pd.DataFrame:
        """Give the features of the images, a row for each. After `fit`, it uses the fitted model's settings."""
        _, batches = self._features(unlabelled_sources(images, skip_unreadable), layers)
        return pa.concat_tables(batches).to_pandas()

    def write_features(
        self,
        images: Iterable[ImageInput],
        output: PathInput,
        *,
        layers: Sequence[str] | None = None,
        skip_unreadable: bool = False,
    ) -> tuple[int, list[str]]:
        """Write the table of `embed` to a Parquet file, a batch at a time. Give its number of rows, and its columns."""
        sources = unlabelled_sources(images, skip_unreadable)
        file = writable(Path(output), self._inputs(sources.files), "features")
        return write_features(*self._features(sources, layers), file)

    def export(self, path: PathInput) -> None:
        """Write the trimmed network and the classifier as one ONNX file."""
        model = self._fitted()
        with sole_writer(file := writable(Path(path), self._inputs(), "onnx")):
            export(replace(model, device="cpu"), file)

    def save(self, path: PathInput) -> None:
        """Write the model. It refuses to overwrite changes that were made to the file since it was loaded from it."""
        model, file = self._fitted(), Path(path).resolve()
        with nullcontext() if file == self._locked else sole_writer(file):
            if self._origin and self._origin[0] == file and file.exists() and header_digest(file) != self._origin[1]:
                raise AristotelianError(
                    f"{path} has changed since this model was loaded or saved, and saving would undo that change. "
                    "Load it again and repeat your own change, or save under another name."
                )
            save_model(model, file)
            if not self._origin or self._origin[0] == file:
                self._origin = file, header_digest(file)

    @classmethod
    def load(cls, path: PathInput, *, device: str = "auto", weights: PathInput | None = None) -> Self:
        """Read a model file. If it was fitted with a folder of weights that has moved, `weights` is the new path."""
        # The digest is taken first, so that a change during the load counts as a change.
        origin = (Path(path).resolve(), header_digest(Path(path))) if Path(path).is_file() else None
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

    @classmethod
    @contextmanager
    def editing(
        cls,
        path: PathInput,
        *,
        device: str = "auto",
        weights: PathInput | None = None,
        inputs: Iterable[PathInput] = (),
    ) -> Iterator[Self]:
        """Load a model for a `with` block, and at its end save the model and its report if the block changed it.

        Other writers of the file wait until then, so that no change is lost. Neither file may be among the `inputs`.
        """
        if not Path(path).is_file():
            raise AristotelianError(f"The model {path} is missing. Name a file that `aristotelian fit` wrote.")
        with sole_writer(file := writable_model(Path(path), list(map(Path, inputs)))):
            edited = cls.load(file, device=device, weights=weights)
            before, edited._locked = edited._model, file.resolve()
            try:
                yield edited
            finally:
                edited._locked = None
            if edited._model is not before:
                edited._save_with_report(file)

    def _decode(
        self, sources: Sources, config: BackboneConfig, known: Examples | None = None, keep_scale: bool = False
    ) -> TrainingSet:
        found = read_training_set(sources, config, self._advice, known, keep_scale)
        self._warn(found.notes, stacklevel=4)
        check_enough_left(sources, found.pictures, known)
        return found

    def _fit(self, found: TrainingSet, backbone: Backbone, method: FitMethod, known: Examples | None = None) -> Self:
        examples = Examples.embed(backbone, method, found.pictures, known)
        if repeats := len(found.pictures) + len(known or ()) - len(examples):
            self._inform(f"Leaving out {repeats:,} of the images, which repeat others of their class.")
        return self._set_model(*Model.fit(found.config, backbone, method, examples))

    def _predictions(self, images: Iterable[ImageInput]) -> Iterator[Prediction]:
        return self._fitted().predict(read_pictures(as_images(images), self._model.config))

    def _features(self, sources: Sources, layers: Sequence[str] | None) -> tuple[BackboneConfig, Iterator[pa.Table]]:
        """Check the images, and give the settings that they are embedded with, and their features in batches."""
        if not sources.images:
            raise AristotelianError("There are no images to embed. Pass at least one.")
        fitted = hasattr(self, "_model")
        config = self._model.config if fitted else self._config()
        backbone = self._model.backbone if fitted else config.load(self.device)
        columns = feature_columns(backbone, layers)
        self._warn(sources.notes, stacklevel=4)
        config, pictures, _ = self._decode(sources, config, keep_scale=fitted)
        return replace(config, revision=backbone.revision), feature_batches(backbone, pictures, columns)

    def _save_with_report(self, file: Path) -> None:
        assert self._held_out, "Only a model that was just fitted has a report."
        save_with_report(self._model, self._held_out, file)
        self._origin = file.resolve(), header_digest(file)

    def _inputs(self, files: Iterable[Path] = ()) -> Iterator[Path]:
        """Yield the files that no output may overwrite: these, the model's own, its weights and its examples'."""
        yield from files
        if self._origin:
            yield self._origin[0]
        if not hasattr(self, "_model"):
            yield from weight_files(self._config().weights)
            return
        yield from weight_files(self._model.config.weights)
        yield from map(Path, filter(os.path.isfile, self._model.examples.names))

    def _config(self) -> BackboneConfig:
        return BackboneConfig.of(self.backbone, self.weights, self.image_size, self.resize)

    def _fitted(self) -> Model:
        check_is_fitted(self)
        return self._model

    def _set_model(self, model: Model, held_out: HeldOut | None = None) -> Self:
        self._model, self._held_out = model, held_out
        self.classes_, self.method_ = model.classes, model.head.method.name
        self.estimate_, self.balanced_estimate_ = model.estimate, model.balanced_estimate
        self.summary_ = summary(model, held_out) if held_out else []
        return self

    # The commands override these four, to speak to a user at a terminal.

    def _name(self) -> str:
        """Name the model's file, for pages and messages."""
        return str(self._origin[0]) if self._origin else "MODEL"

    def _advice(self, option: str) -> str:
        """Say how the user turns an option on."""
        return f"pass {option}=True"

    def _warn(self, notes: Iterable[str], stacklevel: int = 3) -> None:
        for note in notes:
            warnings.warn(note.removeprefix("Warning: "), stacklevel=stacklevel)

    def _inform(self, note: str) -> None:
        """Drop a note that is too slight for a warning."""
