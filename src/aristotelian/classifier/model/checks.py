"""Refuse a model file whose checksum is right but whose content is not that of a model.

Each check raises a `ValueError`, which `load_model` reports together with the file's name.
"""

import json
from collections.abc import Mapping
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BaseModel, Field, InstanceOf, StrictBool, StrictFloat, StrictInt, ValidationError

from aristotelian.backbones.catalog import PROJECTED
from aristotelian.classifier.decisions.rule import Costs
from aristotelian.classifier.decisions.text import describe_rule
from aristotelian.classifier.inputs.cameras import UNKNOWN
from aristotelian.classifier.model.backbone_config import BackboneConfig
from aristotelian.classifier.model.examples import Examples
from aristotelian.classifier.model.fitted import Model
from aristotelian.errors import first_line
from aristotelian.images.altered import COPIES
from aristotelian.method.tensors import as_tensor

_WIDEST = 1 << 16
# Unlike pydantic's own `str`, this admits a file name that is not valid Unicode.
_Text = InstanceOf[str]
_Percent = Annotated[StrictFloat, Field(ge=-1e-6, le=100 + 1e-6)]
_Fraction = Annotated[StrictFloat, Field(gt=0, le=1)]
_Columns = Annotated[list[tuple[str, str]], Field(min_length=1)]


class _Backbone(BaseModel):
    name: str
    weights: _Text
    image_size: StrictInt
    revision: str | None
    resize: str
    version: StrictInt
    ranges: list[tuple[str, StrictFloat, StrictFloat]] = []
    others: list["_Backbone"] = []
    precision: str = "fp32"


class _Method(BaseModel):
    name: str
    columns: _Columns
    views: Annotated[StrictInt, Field(ge=1, le=8)]


class _Estimate(BaseModel):
    accuracy: _Percent
    low: _Percent
    high: _Percent
    images: Annotated[StrictInt, Field(gt=0)]


class _Goals(BaseModel):
    priors: dict[_Text, _Fraction] | Literal["equal"] | None
    recall: dict[_Text, _Fraction]
    max_error: _Fraction | None


class _Rule(BaseModel):
    goals: _Goals
    logit_scale: Annotated[StrictFloat, Field(gt=0)]
    biases: list[StrictFloat]
    boosts: list[StrictFloat]
    threshold: Annotated[StrictFloat, Field(ge=0, le=1)] | None
    costs: Costs


class _Header(BaseModel):
    backbone: _Backbone
    classes: list[_Text | InstanceOf[int]]
    sizes: list[Annotated[StrictInt, Field(gt=0)]]
    lone: list[_Text | InstanceOf[int]]
    columns: Annotated[list[tuple[str, str, Annotated[StrictInt, Field(gt=0, le=_WIDEST)]]], Field(min_length=1)]
    fit_method: str
    method: _Method
    logit_scale: Annotated[StrictFloat, Field(gt=0)]
    calibrated: StrictBool
    rule: _Rule | None
    estimate: _Estimate | None
    balanced_estimate: _Estimate | None
    edited: StrictBool
    examples: str | dict[str, Any]


class _ExamplesHeader(BaseModel):
    names: list[_Text]
    labels: list[_Text | InstanceOf[int]]
    groups: list[_Text]
    columns: _Columns
    corrections: list[_Text]
    overruled: list[_Text | InstanceOf[int]]
    group_column: _Text | None
    group_pattern: _Text | None
    descriptions: dict[_Text, _Text] = {}
    texts: list[_Text] = []


def check_header(details: Mapping[str, Any]) -> None:
    """Check the types and ranges of the header's fields, and that it has two classes or more."""
    _validate(_Header, details)
    classes = details["classes"]
    if len({type(label) is str for label in classes}) > 1 or len(classes) < 2 or classes != sorted(set(classes)):
        raise ValueError("its labels are not those of two classes or more")
    rule = details["rule"] or {"biases": classes, "boosts": classes}
    if {len(each) for each in (details["sizes"], rule["biases"], rule["boosts"])} != {len(classes)}:
        raise ValueError("its counts or its rule are not those of its classes")


def check_examples_header(details: Mapping[str, Any]) -> None:
    _validate(_ExamplesHeader, details)


def check_model(model: Model, arrays: Mapping[str, np.ndarray]) -> None:
    """Check that the parts fit each other, and that the head gives probabilities."""
    if odd := [name for name, array in arrays.items() if array.dtype.kind == "f" and not np.isfinite(array).all()]:
        raise ValueError(f"{odd[0]} holds NaN or infinity")
    _check_backbone(model)
    features = {column: as_tensor(np.ones((1, width))) for column, width in model.widths.items()}
    try:
        probabilities, _ = model.head(features)
        if model.head.rule:
            describe_rule(model.head.rule, model.classes)
    except Exception as error:  # Estimators with mismatched arrays can fail in any way.
        raise ValueError(f"its classifier does not run: {first_line(error)}") from error
    if probabilities.shape[1:] != model.classes.shape or not probabilities.isfinite().all():
        raise ValueError("its classifier does not give a probability for each class")


def check_examples(examples: Examples) -> None:
    """Check that every example has each of its parts."""
    count, shapes = len(examples), {array.shape[:-1] for array in examples.features.values()}
    parts = examples.labels, examples.groups, examples.digests, examples.thumbnails, examples.picked, examples.vetted
    if (
        shapes not in ({(count, 1)}, {(count, 4)}, {(count, 8)})
        or any(array.dtype != np.float32 or not np.isfinite(array).all() for array in examples.features.values())
        or {each.shape for each in parts} != {(count,)}
        or examples.cameras.shape != (count, len(UNKNOWN))
    ):
        raise ValueError("its names, labels, features and thumbnails do not match")
    extras, widths = examples.extras, examples.widths
    arrays = [*extras.copies.features.values(), *extras.unlabelled.features.values(), *extras.names.values()]
    projected = sum(width for (_, pooling), width in widths.items() if pooling == PROJECTED)
    if (
        not all(np.isfinite(array).all() for array in arrays)
        or any(
            array.shape != (len(embedded.digests), copies, widths[column])
            for embedded, copies in ((extras.copies, COPIES), (extras.unlabelled, 1))
            for column, array in embedded.features.items()
        )
        or len(extras.unlabelled.features) not in (0, len(widths))
        or not np.isin(extras.copies.digests, examples.digests).all()
        or any(array.shape != (projected,) for array in extras.names.values())
        or (extras.names and extras.lacking_names(examples.labels))
    ):
        raise ValueError("its copies, names or unlabelled images do not match its examples")


def check_pair(model: Model, examples: Examples) -> None:
    """Check that the examples have the model's classes and columns."""
    if (
        sorted({*examples.labels.tolist(), *examples.overruled}) != model.classes.tolist()
        or examples.widths != model.widths
    ):
        raise ValueError("its examples are not the model's")


def _validate(schema: type[BaseModel], details: Mapping[str, Any]) -> None:
    json.dumps(details, allow_nan=False)
    try:
        schema.model_validate(details)
    except ValidationError as error:
        fault = error.errors()[0]
        raise ValueError(f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}") from error


def _check_backbone(model: Model) -> None:
    config, names = model.config, [each.name for each in model.config.members]
    weights = [each.weights for each in config.members]
    BackboneConfig.of_several(names, weights, None, config.image_size, config.resize, config.precision)
    if any((each.image_size, each.precision) != (config.image_size, config.precision) for each in config.others):
        raise ValueError("its backbones take different sizes or precisions")
    widths = {(layer, pooling): width for (layer, pooling), width in model.widths.items() if layer not in names}
    if any(each.width < 0 for each in config.ranges):
        raise ValueError("its scale for deep images runs backwards")
    spec = config.spec
    for _, pooling in widths:
        spec.check_pooling(pooling)
    # The layers of a model that is named by its repository are not known until it runs.
    *_, ((deepest, _), width) = widths.items()
    if spec.layers and (
        {layer for layer, _ in widths} - set(spec.layers) or (deepest, width) != (spec.layers[-1], spec.width)
    ):
        raise ValueError(f"its features are not those of {config.name}")
