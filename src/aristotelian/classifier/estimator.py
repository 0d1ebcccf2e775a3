"""`ImageClassifier`: a scikit-learn estimator that does all that the classifier's commands do."""

import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import replace
from functools import cache
from numbers import Real
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
import pyarrow as pa
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from aristotelian.backbones.catalog import HUB
from aristotelian.backbones.hub.layouts import NoTokenizer
from aristotelian.classifier.decisions.deciding import decide, with_promises
from aristotelian.classifier.decisions.goals import read_priors
from aristotelian.classifier.decisions.rule import Goals
from aristotelian.classifier.embedding import feature_batches, feature_columns, write_features
from aristotelian.classifier.evaluation.files import evaluation_files, write_evaluation
from aristotelian.classifier.evaluation.scoring import evaluate
from aristotelian.classifier.evaluation.seen import unchecked_groups
from aristotelian.classifier.explain.explanation import Explanation, explain
from aristotelian.classifier.inputs.class_names import ClassNames, read_class_names
from aristotelian.classifier.inputs.pictures import ImageInput, NewImage, read_pictures
from aristotelian.classifier.inputs.sources import (
    PathInput,
    Sources,
    as_images,
    as_several,
    files_among,
    labelled_sources,
    sampled,
    unlabelled_sources,
)
from aristotelian.classifier.inputs.training_set import TrainingSet, check_enough_left, read_training_set
from aristotelian.classifier.model.backbone_config import DEFAULT_BACKBONE, BackboneConfig, Weights
from aristotelian.classifier.model.backbones import Backbones
from aristotelian.classifier.model.examples import Examples, GroupRule
from aristotelian.classifier.model.export import export
from aristotelian.classifier.model.extras import MOST_UNLABELLED, Extras
from aristotelian.classifier.model.file import examples_path, header_digest, load_model, save_model
from aristotelian.classifier.model.fitted import Absent, Model
from aristotelian.classifier.model.held_out import HeldOut
from aristotelian.classifier.model.methods import DEFAULT_METHOD, find_fit_method
from aristotelian.classifier.outputs import weight_files, writable
from aristotelian.classifier.predictions import Layout, Prediction, Tally, write_predictions
from aristotelian.classifier.report.info import describe_model
from aristotelian.classifier.report.page import save_with_report
from aristotelian.classifier.report.summary import earlier_estimate, stored_examples, summary
from aristotelian.classifier.review.audit import audit
from aristotelian.classifier.review.cards import review_files, write_audit, write_suggestions
from aristotelian.classifier.review.change_table import read_changes
from aristotelian.classifier.review.downloads import check_download, from_suggest
from aristotelian.classifier.review.relabelling import Change, describe_changes, relabelled
from aristotelian.classifier.review.suggestion import fresh_rows, suggest
from aristotelian.classifier.saving import keep_edited, record_suggested, writable_model
from aristotelian.errors import AristotelianError, some
from aristotelian.images.files import is_photo
from aristotelian.images.labels.folders import may_hold_labels
from aristotelian.images.labels.labelled import Use
from aristotelian.images.labels.listing import counted
from aristotelian.images.labels.options import ReadOptions
from aristotelian.locks import sole_writer


class ImageClassifier(ClassifierMixin, BaseEstimator):
    """Classify images from a few labelled ones. An image is a path, a PIL image, or an array (H, W) or (H, W, C).

    Parameters
    ----------
    backbone, image_size, device, weights
        As for `load_backbone`. `backbone` may be a list, and `weights` then has an entry for each, or is "hub".
    preset : "accurate" or None
        A choice of backbones, in place of `backbone`.
    method : str
        The name of a method, as for `aristotelian fit --method`.
    resize : {"stretch", "pad", "crop"}
        How a picture is made square.
    precision : {"fp32", "bf16", "int8"}
        What the backbones compute in. The model keeps it, so that its features are never of two kinds.

    Attributes
    ----------
    classes_ : (C,) array
    method_ : str
        The method that was fitted. For `search` and `paper`, it says what cross-validation chose.
    estimate_, balanced_estimate_ : (accuracy, low, high, images) or None
        Accuracy and balanced accuracy in percent, from cross-validation, each with a 95% interval. They are None if
        some class has no example that is a fair test, as when it has only one.
    summary_ : list of str
        The lines that `aristotelian fit` prints. A model that was only loaded has none.
    """

    # The file that the model was loaded from or first saved to, and that file's digest at the time.
    _origin: tuple[Path, str] | None = None
    # The file whose lock `editing` holds.
    _locked: Path | None = None

    def __init__(
        self,
        backbone: str | Sequence[str] = DEFAULT_BACKBONE,
        *,
        image_size: int = 224,
        device: str = "auto",
        weights: Weights = HUB,
        method: str = DEFAULT_METHOD,
        resize: str = "stretch",
        preset: str | None = None,
        precision: str = "fp32",
    ) -> None:
        self.backbone = backbone
        self.image_size = image_size
        self.device = device
        self.weights = weights
        self.method = method
        self.resize = resize
        self.preset = preset
        self.precision = precision

    def fit(
        self,
        images: Iterable[ImageInput] | PathInput,
        labels: Iterable[Any] | None = None,
        *,
        groups: Iterable[Any] | None = None,
        output: PathInput | None = None,
        class_names: ClassNames | None = None,
        unlabelled: Iterable[ImageInput] | PathInput | None = None,
        **reading: Any,
    ) -> Self:
        """Embed the images and fit the method. `output` is a model to write as `save` does, with a report.

        `labels` are strings or whole numbers. Images with the same entry in `groups`, such as a patient, are held out
        together when accuracy is estimated. `skip_unreadable=True` leaves out the images that cannot be read, and
        `skip_conflicts=True` those that are given under two labels.

        Without `labels`, `images` is a folder of class folders or a table. The command's other flags for reading it
        are then keywords too, such as `per_class=20` or `exclude=["*_mask.png"]`.

        `class_names` maps labels to descriptions for a text tower, or is a table of them. `unlabelled` are more images
        to learn from, or folders of them.
        """
        config, method = self._config(), find_fit_method(self.method)
        named, more = class_names is not None, unlabelled is not None
        method.check_takes(several_backbones=config.others, class_names=named, unlabelled_images=more)
        sources = labelled_sources(images, labels, groups, ReadOptions(**reading), "train")
        self._warn(sources.notes)
        backbones = cache(lambda: Backbones(config, self.device))
        method.check_size(sources.labels, backbones)
        descriptions = self._descriptions(class_names, sources.labels)
        others = unlabelled_sources(as_several(unlabelled), sources.options.skip_unreadable)
        inputs = [*sources.files, *others.files, *files_among([class_names]), *weight_files(config.folders)]
        file = writable_model(Path(output), inputs) if output else None
        found = self._decode(sources, config)
        pictures = self._unlabelled(others, found.config) if more else []
        with sole_writer(file) if file else nullcontext():
            extras = self._named(backbones, found.pictures, descriptions) if method.informed else Extras()
            examples = Examples.embed(backbones(), method, found.pictures)
            extras = replace(extras, copies=examples.extras.copies)
            extras = extras.with_unlabelled(backbones(), pictures, examples.digests, list(examples.features))
            if repeats := len(pictures) - len(extras.unlabelled.digests):
                self._inform(
                    f"Leaving out {counted(repeats, 'unlabelled image')}, as repeats of examples or of each other."
                )
            examples = replace(examples, group_rule=GroupRule.of(sources.options), extras=extras)
            notes = [*sources.notes, *found.notes, *self._repeats(len(found.pictures) - len(examples))]
            self._set_model(*Model.fit(found.config, backbones(), method, examples), notes)
            self._origin = None
            if file:
                self._warn(keep_edited(file, self._model))
                self._save_with_report(file)
        return self

    def add(
        self,
        images: Iterable[ImageInput] | PathInput,
        labels: Iterable[Any] | None = None,
        *,
        groups: Iterable[Any] | None = None,
        label: str | None = None,
        class_names: ClassNames | None = None,
        **reading: Any,
    ) -> Self:
        """Add examples or classes, given as for `fit`, and fit the method again. Only the new images are embedded.

        With `label`, `images` is the path of one image, or of one folder of images, of that class.
        """
        model, classes = self._fitted("Adding images"), self.classes_.tolist()
        known = model.examples
        if labels is None and isinstance(images, str | os.PathLike):
            check_download(Path(images), known, "add")
            if label is None and Path(images).is_dir() and not may_hold_labels(Path(images)):
                raise AristotelianError(
                    f"{images} has no class folders. If its images are all of one class, name it with --label."
                )
            if not isinstance(classes[0], str):
                raise AristotelianError(
                    f"The labels of {self._name()} are numbers, and those of files are text. Use `add` in Python, "
                    "with `labels`."
                )
        sources = self._labelled(images, labels, groups, ReadOptions(**reading), "train", label)
        model.fit_method.check_size(sources.labels, lambda: model.backbones, classes)
        model.fit_method.check_takes(class_names=class_names is not None)
        if descriptions := self._descriptions(class_names, every := [*classes, *sources.labels], known):
            known = replace(known, extras=known.extras.with_names(lambda: model.backbones, every, descriptions))
        found = self._decode(sources, model.config, known)
        if any(rule := GroupRule.of(sources.options)):
            known = replace(known, group_rule=rule)
        if sources.origin and from_suggest(sources.origin):
            known = known.with_suggested(each.digest for each in found.pictures)
        examples = Examples.embed(model.backbones, model.fit_method, found.pictures, known.regrouped(found.pictures))
        self._warn(ungrouped := unchecked_groups(known, found.pictures))
        repeats = self._repeats(len(found.pictures) + len(known) - len(examples))
        self._set_model(*model.refit(examples), [*sources.notes, *found.notes, *ungrouped, *repeats])
        self.summary_.append(earlier_estimate(model))
        if new := [repr(each) for each in self.classes_.tolist() if each not in classes]:
            self.summary_.append(f"New to it: {some(new)}.")
        return self

    def predict_proba(self, images: Iterable[ImageInput]) -> np.ndarray:
        """Give (N, C) probabilities, in the order of `classes_`."""
        rows = [prediction.probabilities for prediction in self._predictions(images)]
        return np.array(rows).reshape(-1, len(self.classes_))

    def predict(self, images: Iterable[ImageInput]) -> np.ndarray:
        """Give the label of each image: the likeliest, or the one that the model's rule chooses."""
        winners = np.array([prediction.winner for prediction in self._predictions(images)], int)
        return self.classes_[winners]

    def unfamiliar(self, images: Iterable[ImageInput]) -> np.ndarray:
        """Flag each image that is unlike every class."""
        return np.array([prediction.unfamiliar for prediction in self._predictions(images)], bool)

    def abstained(self, images: Iterable[ImageInput]) -> np.ndarray:
        """Flag each image that the model's rule abstains on. `predict` still gives its best guess for those."""
        return np.array([prediction.abstained for prediction in self._predictions(images)], bool)

    def write_predictions(
        self,
        images: Iterable[ImageInput],
        output: PathInput,
        *,
        top: int = 1,
        probabilities: bool = False,
        skip_unreadable: bool = False,
    ) -> Tally:
        """Write the CSV of `aristotelian predict`, and count the images that it has labelled, flagged and abstained on.

        Folders among `images` are searched. Memory does not grow with the number of images in them. An unreadable image
        gets a row with the reason. Once the file is written, that is an error, unless `skip_unreadable` is set.
        """
        layout, skip = Layout(top, probabilities), None if skip_unreadable else self._advice("skip_unreadable")
        return write_predictions(self._fitted(), images, Path(output), self._inputs(), layout, skip, self._warn)

    def decide(
        self,
        *,
        priors: Mapping[Any, Any] | Iterable[ImageInput] | PathInput | None = None,
        recall: Mapping[Any, Any] | None = None,
        max_error: float | str | None = None,
        reset: bool = False,
        skip_unreadable: bool = False,
    ) -> Self:
        """Give the model a decision rule, from its examples' held-out scores. Earlier goals stay unless `reset` is set.

        `priors` are the classes' shares in use: "equal", a mapping or table of them, or unlabelled images to estimate
        them from. `recall` maps classes to the share of each to find. `max_error` limits the error on the images that
        are not abstained on. Each promise holds with 90% confidence, and one that cannot be made changes nothing.
        """
        model, unlabelled = self._fitted("Deciding"), None
        goals = with_promises(Goals() if reset else model.goals, model.classes, recall, max_error)
        if isinstance(priors, str) and priors == "equal":
            goals = replace(goals, priors="equal")
        elif isinstance(priors, Mapping | pd.Series):
            goals = replace(goals, priors=read_priors(dict(priors), model.classes))
        elif isinstance(priors, str | os.PathLike) and Path(priors).is_file() and not is_photo(Path(priors)):
            goals = replace(goals, priors=read_priors(Path(priors), model.classes))
        elif priors is not None:
            sources = unlabelled_sources(as_several(priors), skip_unreadable)
            if any(isinstance(each, Real) for each in sources.images):
                raise AristotelianError("`priors` has shares with no classes. Map each class to its share.")
            self._warn(sources.notes)
            unlabelled = self._decode(sources, model.config, keep_scale=True).pictures
        model, held_out, notes = decide(model, goals, unlabelled)
        self._set_model(model, held_out).summary_ += notes
        return self

    def info(self) -> str:
        """Describe the model as `aristotelian info` does."""
        return describe_model(self._fitted())

    def explain(self, image: ImageInput, *, output: PathInput | None = None) -> Explanation:
        """Find the examples behind an image's label. `output` is a figure to draw, as PNG, JPEG, PDF or SVG."""
        model, suffix = self._fitted("Explaining"), Path(output or "").suffix[1:].lower()
        if output and suffix not in ("png", "jpg", "jpeg", "pdf", "svg"):
            raise AristotelianError(f"{output} should end in .png, .jpg, .pdf or .svg.")
        file = writable(Path(output), self._inputs(files_among([image])), "figure") if output else None
        (picture,) = read_pictures([image], model.preparation)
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

        The scores leave out the model's examples, their copies and others of their `groups`, unless there is nothing
        else. `skip_seen` leaves those out of everything. `output` is a folder for the files of `aristotelian evaluate`.
        """
        model = self._fitted("Leaving out the seen images" if skip_seen else None)
        sources = self._labelled(images, labels, groups, ReadOptions(**reading), "test")
        files = evaluation_files(Path(output), list(self._inputs(sources.files))) if output else None
        found = self._decode(sources, model.config, keep_scale=True)
        result = evaluate(model, found.pictures, skip_seen)
        self._warn(result.notes)
        if files:
            name = self._name()
            title = f"{Path(name).name} on {sources.origin}" if sources.origin else f"Evaluation of {name}"
            write_evaluation(result._replace(notes=[*sources.notes, *found.notes, *result.notes]), files, title)
        return result.metrics

    def audit(self, *, output: PathInput | None = None) -> pd.DataFrame:
        """List every example, the likeliest wrong label first. `output` is a CSV to write, with its page beside it."""
        model = self._fitted("Auditing")
        files = review_files(Path(output), list(self._inputs())) if output else None
        review = audit(model)
        if files:
            write_audit(review, model, files, self._name())
        return pd.DataFrame(review.columns)

    def relabel(
        self,
        changes: Mapping[Any, Any] | PathInput,
        *,
        path_column: str | None = None,
        label_column: str | None = None,
        similar_labels: Literal["merge", "keep"] | None = None,
    ) -> Self:
        """Map examples' paths to new labels, or to None to remove them, and fit again without embedding any image.

        `changes` may also be the table that `aristotelian relabel` takes, and the keywords are its flags.
        """
        model = self._fitted("Relabelling")
        options = ReadOptions(path_column=path_column, label_column=label_column, similar_labels=similar_labels)
        if isinstance(changes, str | os.PathLike):
            check_download(Path(changes), model.examples, "relabel")
            listed = read_changes(Path(changes), model.examples, options)
        else:
            listed = [
                Change(str(path), None if pd.isna(label) else label, "A change") for path, label in changes.items()
            ]
        examples = relabelled(model, listed, options)
        if examples is not model.examples:
            self._set_model(*model.refit(examples.corrected_from(model.examples)))
            self.summary_ += [earlier_estimate(model), *describe_changes(model.examples, examples)]
        return self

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
        model, sources = self._fitted("Suggesting"), unlabelled_sources(images, skip_unreadable)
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
        # However their labels come back, `add` must know these images, which are no fair test of the model.
        model.at_hand = model.examples.with_suggested(pictures[row].digest for row in review.rows)
        if files and self._origin and os.access(self._origin[0].parent, os.W_OK):
            with self._lock(self._origin[0]):
                record_suggested(self._origin[0], model.examples.suggested)
        table = pd.DataFrame(review.columns, review.rows)
        table.attrs["candidates"] = len(fresh)
        return table

    def embed(
        self, images: Iterable[ImageInput], *, layers: Sequence[str] | None = None, skip_unreadable: bool = False
    ) -> pd.DataFrame:
        """Give the features of the images, a row for each. After `fit`, it uses the model's first backbone."""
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
            if model.head.prototypes.are_examples:
                model = model.summarised()
                self._warn(["This model flags images by its examples. The ONNX file does so by its classes' means."])
            self._warn(stored_examples(model))
            if (own := model.config.precision) != "fp32":
                self._warn([f"This model computes in {own}. The ONNX file does so in fp32, and may differ slightly."])
            export(replace(model, config=model.config.in_fp32(), device="cpu"), file)

    def save(self, path: PathInput) -> None:
        """Write the model to `path`, which is safe to share, and its examples to `path` + ".examples".

        It refuses to undo changes that were made to the file since it was loaded from it. Another model at `path` is
        kept under a new name if it has additions or corrections.
        """
        model, file = self._fitted(), writable_model(Path(path), (), with_report=False).resolve()
        with self._lock(file):
            if not self._origin or self._origin[0] != file:
                self._warn(keep_edited(file, model))
            elif file.exists() and header_digest(file) != self._origin[1]:
                raise AristotelianError(
                    f"{path} has changed since this model was loaded or saved, and saving would undo that change. "
                    "Load it again and repeat your own change, or save under another name."
                )
            save_model(model, file)
            if not self._origin or self._origin[0] == file:
                self._origin = file, header_digest(file)

    @classmethod
    def load(
        cls, path: PathInput, *, device: str = "auto", weights: Weights | None = None, examples: bool = True
    ) -> Self:
        """Read a model, with its `examples` if they are beside it. Predicting does not need those.

        If it was fitted with folders of weights that have moved, `weights` has the new path of each.
        """
        # The digest is taken first, so that a change during the load counts as a change.
        origin = (Path(path).resolve(), header_digest(Path(path))) if Path(path).is_file() else None
        model = load_model(Path(path), device, weights, examples)
        config = model.config
        loaded = cls(
            [each.name for each in config.members] if config.others else config.name,
            image_size=config.image_size,
            device=device,
            weights=[each.weights for each in config.members] if config.others else config.weights,
            method=model.fit_method.name,
            resize=config.resize,
            precision=config.precision,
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
        weights: Weights | None = None,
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

    def _descriptions(
        self, class_names: ClassNames | None, labels: Iterable[Any], known: Examples | None = None
    ) -> dict[str, str]:
        if class_names is None:
            return {}
        descriptions, notes = read_class_names(class_names, labels, known.extras.descriptions if known else ())
        self._warn(notes, stacklevel=4)
        return descriptions

    def _named(
        self, backbones: Callable[[], Backbones], pictures: list[NewImage], descriptions: dict[str, str]
    ) -> Extras:
        """Embed the classes' names wherever there is a text tower. Unless the user gave names, they are optional."""
        try:
            if descriptions or backbones().text_towers:
                return Extras().with_names(backbones, {each.label for each in pictures}, descriptions)
        except NoTokenizer as error:
            if descriptions:
                raise
            self._warn([f"Warning: The model will not use the names of the classes. {error}"], stacklevel=4)
        return Extras()

    def _unlabelled(self, sources: Sources, config: BackboneConfig) -> list[NewImage]:
        if not sources.images:
            raise AristotelianError("There are no unlabelled images. Give at least one, or leave them out.")
        self._warn((sources := sampled(sources, MOST_UNLABELLED)).notes, stacklevel=4)
        return self._decode(sources, config, keep_scale=True).pictures

    def _labelled(
        self,
        images: Iterable[ImageInput] | PathInput,
        labels: Iterable[Any] | None,
        groups: Iterable[Any] | None,
        options: ReadOptions,
        use: Use,
        label: str | None = None,
    ) -> Sources:
        """List labelled images for the fitted model. Unless told otherwise, it names their groups as it did its own."""
        if labels is None and not any(GroupRule.of(options)) and isinstance(known := self._model.at_hand, Examples):
            column, pattern = known.group_rule
            column = column if label is None else None
            options = replace(options, group_column=column, group_pattern=pattern, groups_optional=True)
        sources = labelled_sources(images, labels, groups, options, use, self.classes_.tolist(), label)
        self._warn(sources.notes, stacklevel=4)
        return sources

    def _repeats(self, count: int) -> list[str]:
        if not count:
            return []
        self._inform(note := f"Leaving out {count:,} of the images, which repeat others of their class.")
        return [note]

    def _predictions(self, images: Iterable[ImageInput]) -> Iterator[Prediction]:
        return self._fitted().predict(read_pictures(as_images(images), self._model.preparation))

    def _features(self, sources: Sources, layers: Sequence[str] | None) -> tuple[BackboneConfig, Iterator[pa.Table]]:
        """Check the images, and give the settings that they are embedded with, and their features in batches."""
        if not sources.images:
            raise AristotelianError("There are no images to embed. Pass at least one.")
        fitted = hasattr(self, "_model")
        config, *_ = (self._model.config if fitted else self._config()).members
        backbone = self._model.backbones.first if fitted else config.load(self.device)
        columns = feature_columns(backbone, layers)
        self._warn(sources.notes, stacklevel=4)
        config, pictures, _ = self._decode(sources, config, keep_scale=fitted)
        return replace(config, revision=backbone.revision), feature_batches(backbone, pictures, columns)

    def _save_with_report(self, file: Path) -> None:
        assert self._held_out, "Only a model that was just fitted has a report."
        save_with_report(self._model, self._held_out, file, [*self._notes, *self.summary_])
        self._origin = file.resolve(), header_digest(file)

    def _inputs(self, files: Iterable[Path] = ()) -> Iterator[Path]:
        """Yield the files that no output may overwrite: these, the model's own, its weights and its examples'."""
        yield from files
        if self._origin:
            yield from (self._origin[0], examples_path(self._origin[0]))
        if not hasattr(self, "_model"):
            yield from weight_files(self._config().folders)
            return
        yield from weight_files(self._model.config.folders)
        if isinstance(examples := self._model.at_hand, Examples):
            yield from map(Path, filter(os.path.isfile, examples.names))

    def _config(self) -> BackboneConfig:
        return BackboneConfig.of_several(
            self.backbone, self.weights, self.preset, self.image_size, self.resize, self.precision
        )

    def _lock(self, file: Path) -> AbstractContextManager[None]:
        return nullcontext() if file == self._locked else sole_writer(file)

    def _fitted(self, purpose: str | None = None) -> Model:
        """Give the model. A `purpose` is something that needs its examples, and starts the error if they are absent."""
        check_is_fitted(self)
        if purpose and isinstance(absent := self._model.at_hand, Absent):
            raise AristotelianError(f"{purpose} needs the model's examples. {absent.reason}")
        return self._model

    def _set_model(self, model: Model, held_out: HeldOut | None = None, notes: Sequence[str] = ()) -> Self:
        """Take on a model. `notes` are what was said while it was fitted, which its report repeats."""
        self._model, self._held_out, self._notes = model, held_out, notes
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
