"""The examples behind one prediction."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from PIL import Image
from torch import Tensor

from aristotelian.classifier.inputs.pictures import Picture
from aristotelian.classifier.model.fitted import Model
from aristotelian.classifier.model.prototypes import directions, example_directions
from aristotelian.classifier.model.thumbnails import open_thumbnail
from aristotelian.method.linear.blend import BlendedRidge
from aristotelian.method.linear.informed import InformedRidge
from aristotelian.method.paper.dictionary import ConceptDictionary
from aristotelian.method.spec import Column

_NEAREST, _FOR, _AGAINST = 8, 5, 3


class Neighbour(NamedTuple):
    """An example behind a prediction. Its `view` is `view % 4` quarter turns, then a mirror for views 4 to 7."""

    name: str
    label: Any
    distance: float
    thumbnail: Image.Image
    view: int


class Contributions(NamedTuple):
    """The predicted label's `score`, which is `bias` plus the sum of either `depths`, or `examples` and `others`.

    `examples` has every example's part, in the order of `names`, and `shown` those of the explanation's neighbours.
    `depths` has each column's part. `bias` makes up for the size of the class, and is zero if the classes are equal.
    `others` has the parts of the classes' "names" and of the "unlabelled" images, where the model has any.
    """

    score: float
    bias: float
    names: list[str]
    examples: np.ndarray
    shown: list[float]
    depths: dict[Column, float]
    others: dict[str, float]


class Explanation(NamedTuple):
    """A prediction, and the examples behind it.

    The `neighbours` are those that `voted`, or those with the largest `contributions` for and against the label. For a
    method with neither, they are merely the nearest examples. `confidence` is NaN if the model is not calibrated.
    """

    image: Image.Image
    label: Any
    confidence: float
    unfamiliar: bool
    method: str
    voted: bool
    neighbours: list[Neighbour]
    contributions: Contributions | None


def explain(model: Model, picture: Picture) -> Explanation:
    """Classify a picture, and find the examples that voted, that count most, or else that are nearest."""
    features, method, examples = model.embed([picture]), model.head.method, model.examples
    probabilities, unfamiliar = model.head(features)
    winner, contributions = int(model.head.winners(probabilities)), None
    if isinstance(method.classifier, ConceptDictionary):
        entries, distances = method.classifier.voters(method.encode(features))
        voted, (rows, views) = True, divmod(entries, method.views)
    else:
        distances = _distances(model, features)
        rows, contributions = _contributions(model, features, winner) or (distances.argsort()[:_NEAREST], None)
        voted, views, distances = False, np.zeros_like(rows), distances[rows]
    neighbours = []
    for row, view, distance in zip(rows.tolist(), views.tolist(), distances.tolist(), strict=True):
        turned = open_thumbnail(examples.thumbnails[row]).rotate(90 * (view % 4))
        thumbnail = turned.transpose(Image.Transpose.FLIP_LEFT_RIGHT) if view >= 4 else turned
        neighbours.append(Neighbour(examples.names[row], examples.labels[row].item(), distance, thumbnail, view))
    label, confidence = model.classes[winner].item(), float(model.head.confidences(probabilities.numpy())[0, winner])
    image = Image.fromarray(picture.pixels)
    return Explanation(image, label, confidence, bool(unfamiliar), method.name, voted, neighbours, contributions)


def _distances(model: Model, features: Mapping[Column, Tensor]) -> np.ndarray:
    """Give one image's cosine distance to each example."""
    columns = model.head.method.columns
    cosines = example_directions(columns, model.examples.features) @ directions(columns, features)[0].numpy()
    return np.maximum(1 - cosines, 0)


def _contributions(
    model: Model, features: Mapping[Column, Tensor], winner: int
) -> tuple[np.ndarray, Contributions] | None:
    """Give the rows of the examples that count most for and against the class, if the method can tell."""
    method, examples = model.head.method, model.examples
    if not isinstance(classifier := method.classifier, BlendedRidge | InformedRidge):
        return None
    stacked = np.concatenate([examples.features[column] for column in method.columns], axis=2)
    labels = np.searchsorted(model.classes, examples.labels).repeat(method.views)
    query = method.encode(features)[0].numpy()
    arguments, others = (stacked.reshape(len(labels), -1), labels, query, winner), dict[str, float]()
    if isinstance(classifier, InformedRidge):
        given = examples.given.keywords(np.arange(len(examples)))
        by_view, by_column, others = classifier.contributions(*arguments, **given)
    else:
        by_view, by_column = classifier.contributions(*arguments)
    parts = by_view.reshape(len(examples), -1).sum(axis=1, dtype=np.float64)
    order = np.argsort(-parts, kind="stable")
    rows = np.concatenate([order[parts[order] > 0][:_FOR], order[parts[order] < 0][::-1][:_AGAINST]])
    score, bias = float(method.scores(features)[0, winner]), float(classifier.bias_[winner])
    depths = dict(zip(method.columns, by_column.tolist(), strict=True))
    return rows, Contributions(score, bias, examples.names.tolist(), parts, parts[rows].tolist(), depths, others)
