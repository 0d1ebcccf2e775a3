"""Find the images that a model has seen: its examples, copies of them, and other images of their groups."""

from collections.abc import Iterable, Sequence
from itertools import compress

import numpy as np

from aristotelian.classifier.inputs.pictures import NewImage
from aristotelian.classifier.model.examples import Examples
from aristotelian.classifier.model.thumbnails import make_thumbnail, open_thumbnail
from aristotelian.errors import some
from aristotelian.images.copies import copies_among, fingerprint
from aristotelian.images.labels.listing import counted


def find_seen(examples: Examples, images: Sequence[NewImage]) -> tuple[np.ndarray, list[str]]:
    """Mark the images that a model with these examples has seen, and describe each kind of them."""
    digests, groups = set(examples.digests.tolist()), set(examples.groups) - {""}
    fitted = np.array([each.digest in digests for each in images], bool)
    related = np.array([each.group in groups for each in images], bool) & ~fitted
    copied = np.zeros(len(images), bool)
    if (rest := ~fitted & ~related).any():
        thumbnails = (make_thumbnail(each.read()) for each in compress(images, rest))
        copied[rest] = copies_among(fingerprints(thumbnails), fingerprints(examples.thumbnails)) >= 0
    kinds = {
        "that the model was fitted on": fitted,
        "copied from its examples": copied,
        "from its examples' groups": related,
    }
    named = {kind: [each.name for each in compress(images, marks)] for kind, marks in kinds.items()}
    lines = [f"{counted(len(names), 'image')} {kind}: {some(names, 3)}" for kind, names in named.items() if names]
    return fitted | copied | related, lines


def unchecked_groups(examples: Examples, images: Sequence[NewImage]) -> list[str]:
    """Warn of the images that have no group, if the examples have groups to which they might belong."""
    if not (any(examples.groups) and (lone := [each.name for each in images if not each.group])):
        return []
    column, pattern = examples.group_rule
    rule = f" from the column {column!r}" if column else f" from the pattern {pattern!r}" if pattern else ""
    return [
        f"Warning: The model's examples have groups{rule}, but none is given for {counted(len(lone), 'image')}: "
        f"{some(lone, 3)}. If any is of the same patient, lesion or part as an example, the scores are too high."
    ]


def fingerprints(thumbnails: Iterable[bytes]) -> np.ndarray:
    """Fingerprint pictures by their thumbnails, which are all that a model has of its examples' pixels."""
    return np.stack([fingerprint(open_thumbnail(each)) for each in thumbnails])
