"""Pick the unlabelled images that are most worth labelling."""

from collections.abc import Sequence

import numpy as np
from sklearn.preprocessing import normalize

from aristotelian.classifier.inputs.pictures import NewImage
from aristotelian.classifier.model.examples import pictures_from
from aristotelian.classifier.model.fitted import Model
from aristotelian.classifier.review.cards import Review
from aristotelian.errors import AristotelianError
from aristotelian.method.tensors import as_tensor

# The variance of a label's noise, for embeddings of length 1.
_NOISE = 0.3
# An image's weight never falls to zero, so that a model that is sure of everything still picks varied images.
_LEAST_WEIGHT = 1e-6


def fresh_rows(model: Model, images: Sequence[NewImage]) -> np.ndarray:
    """Give the positions of the images that repeat neither an example nor an earlier image."""
    digests, firsts = np.unique(np.array([each.digest for each in images], np.uint64), return_index=True)
    return np.sort(firsts[~np.isin(digests, model.examples.digests)])


def suggest(model: Model, images: Sequence[NewImage], fresh: np.ndarray, count: int) -> Review:
    """Pick `count` of the `fresh` rows of `images`. The column `label` is empty, for the user to fill in."""
    if not len(fresh):
        raise AristotelianError("There is no image that the model does not have already. Give it some new ones.")
    last, batches = model.head.method.columns[-1], []
    for _, features in model.embedded(pictures_from([images[row] for row in fresh], "Embedding")):
        batches.append([each.numpy() for each in (features[last].float(), *model.head(features))])
    embeddings, probabilities, unfamiliar = map(np.concatenate, zip(*batches, strict=True))
    picks = most_informative(model.examples.features[last][:, 0], embeddings, probabilities, count)
    winners = model.head.winners(as_tensor(probabilities[picks])).numpy()
    columns = {
        "path": np.array([images[row].name for row in fresh[picks]], object),
        "label": np.full(len(picks), "", object),
        "suggested": model.classes[winners],
        "confidence": model.head.confidences(probabilities[picks, winners]),
        "unfamiliar": unfamiliar[picks],
    }
    return Review(fresh[picks], columns, probabilities[picks])


def most_informative(labelled: np.ndarray, pool: np.ndarray, probabilities: np.ndarray, count: int) -> np.ndarray:
    """Pick rows of the (N, D) embeddings in `pool`, by transductive experimental design (Yu et al., 2006).

    Each pick is the image whose label would most reduce a ridge regression's variance over the pool, given the
    `labelled` embeddings and the earlier picks. An image weighs more the closer its two largest `probabilities` are.
    So the picks are uncertain, typical of many other images, and unlike each other.
    """
    second, first = np.partition(probabilities, -2, axis=1)[:, -2:].T
    weights = np.maximum(1 - (first - second), _LEAST_WEIGHT)
    centre = (labelled.sum(0, np.float64) + pool.sum(0, np.float64)) / (len(labelled) + len(pool))
    labelled, pool = normalize(labelled - centre), normalize(pool - centre)
    # Row i is the covariance of image i's prediction with the regression's coefficients.
    covariances = pool @ np.linalg.inv(np.eye(pool.shape[1]) + labelled.T @ labelled / _NOISE)
    spread = covariances @ (pool.T * weights @ pool)
    picks: list[int] = []
    for _ in range(min(count, len(pool))):
        variances = np.einsum("ij,ij->i", covariances, pool) + _NOISE
        gains = weights * np.einsum("ij,ij->i", covariances, spread) / variances
        gains[picks] = -np.inf
        picks.append(pick := int(gains.argmax()))
        shares = (pool @ covariances[pick] / variances[pick])[:, None]
        covariances -= shares * covariances[pick]
        spread -= shares * spread[pick]
    return np.array(picks)
