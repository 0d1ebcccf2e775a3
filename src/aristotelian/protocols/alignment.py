"""Linear CKA (Kornblith et al., 2019) between layers, on the sweep's unlabelled images."""

from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

import numpy as np

from aristotelian.features.reader import FeatureSet
from aristotelian.protocols.sampling.plan import Plan
from aristotelian.protocols.scores import save_scores

_IMAGES = 500


def write_alignment(
    output: Path, plan: Path, features: Sequence[Path], *, backbones: Sequence[str], pooling: str
) -> None:
    """Store the CKA of each layer of the last of `backbones` with each layer of all of them, itself included.

    `features` holds the parts of each backbone's feature set, in the same order.
    """
    drawn = Plan.load(plan)
    rows = drawn.unlabelled[:_IMAGES]
    sets = [FeatureSet(list(parts), drawn) for _, parts in groupby(features, lambda part: part.parent)]

    def unit_grams(embedded: FeatureSet) -> np.ndarray:
        return np.stack([unit_gram(embedded.gather([(layer, pooling)], rows)) for layer in embedded.layers])

    own, records = unit_grams(sets[-1]), []
    for name, other in zip(backbones, sets, strict=True):
        for (mine, theirs), cka in np.ndenumerate(own @ unit_grams(other).T):
            labels = {"layer": sets[-1].layers[mine], "depth": mine + 1, "other_backbone": name}
            records.append(labels | {"other_layer": other.layers[theirs], "other_depth": theirs + 1, "cka": cka})
    save_scores(output, [record | {"images": len(rows)} for record in records], drawn, sets[-1])


def unit_gram(features: np.ndarray) -> np.ndarray:
    """Flatten the centred Gram matrix of (N, Z) features to a unit vector. The dot product of two is their CKA.

    The Gram matrix is U-centred (Székely and Rizzo, 2014). Plain centring makes any two wide layers look alike.
    """
    count = len(features)
    centred = features - features.mean(axis=0, dtype=np.float64)
    gram = centred @ centred.T
    np.fill_diagonal(gram, 0)
    means = gram.sum(axis=0) / max(1, count - 2)
    means -= means.sum() / max(1, 2 * count - 2)
    pairs = (gram - means - means[:, None])[np.triu_indices(count, 1)]
    return pairs / (np.linalg.norm(pairs) or 1)
