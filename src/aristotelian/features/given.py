"""Embed what a study's methods may be given beside their examples: altered copies of images, and class names."""

from collections.abc import Mapping
from itertools import product
from pathlib import Path

import numpy as np

from aristotelian.backbones.backbone import Backbone, embed_pixels
from aristotelian.backbones.catalog import PROJECTED, BackboneSpec
from aristotelian.backbones.devices.hardware import limit_threads
from aristotelian.backbones.preprocessing import square
from aristotelian.backbones.receipt import as_received
from aristotelian.datasets.store import ImageStore
from aristotelian.errors import unknown
from aristotelian.features.shards import SD, column_name
from aristotelian.images.altered import MOST_ALTERED, altered_copies
from aristotelian.protocols.sampling import plan as plans
from aristotelian.storage import Format

GIVEN = Format("given", 1)


def write_given(
    output: Path,
    store: Path,
    plan: Path,
    weights: Path,
    *,
    kind: str,
    name: str,
    backbone: BackboneSpec,
    image_size: int,
    folder: str | None = None,
    class_names: Mapping[str, str] | None = None,
) -> None:
    """Store one backbone's `copies` or `names`. They are few, so they are embedded on one core, in fp32."""
    limit_threads(1)
    spec, images = as_received(backbone, weights), ImageStore(store, folder)
    network = Backbone(spec, image_size, "cpu", "fp32")
    if kind == "copies":
        arrays = _copies(network, images, plans.Plan.load(plan))
    else:
        for label in set(class_names or ()) - set(images.labels):
            raise unknown("label in class_names,", label, sorted(set(images.labels)))
        labels = plans.FORMAT.load_arrays(plan)[1]["classes"]
        arrays = _names(network, spec, [(class_names or {}).get(label, label) for label in labels])
    GIVEN.save_arrays(output, arrays, {"kind": kind, "backbone": name})


def _copies(network: Backbone, images: ImageStore, plan: plans.Plan) -> dict[str, np.ndarray]:
    """Give each column's (N, 1 + copies, Z) features of some unlabelled images, and of their altered copies."""
    rows = plan.unlabelled[plan.digests[plan.unlabelled].argsort(kind="stable")][:MOST_ALTERED]
    squares = (square(picture, network.image_size) for picture in images.read(plan.images[rows]))
    pixels = [
        [each, *altered_copies(each, int(digest))] for each, digest in zip(squares, plan.digests[rows], strict=True)
    ]
    columns = list(product(network.layers, (*network._spec.poolings, SD)))
    columns += [(network.layers[-1], PROJECTED)] * network.has_text_tower
    features = embed_pixels(network, np.concatenate(pixels), columns)
    return {column_name(*column): array.reshape(len(rows), -1, array.shape[1]) for column, array in features.items()}


def _names(network: Backbone, spec: BackboneSpec, names: list[str]) -> dict[str, np.ndarray]:
    """Give the (C, P) embeddings of the names, or nothing if the backbone has no text tower."""
    if not network.has_text_tower:
        return {}
    from aristotelian.backbones.hub.text_tower import embed_names  # transformers is slow to import.

    blank = np.zeros((1, network.image_size, network.image_size, 3), np.uint8)
    (projected,) = embed_pixels(network, blank, [(network.layers[-1], PROJECTED)]).values()
    return {"names": embed_names(spec, names, projected.shape[1])}
