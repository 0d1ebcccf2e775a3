"""The file `MODEL.examples`, in the format `classifier-examples`, which holds all that is private to the examples."""

from typing import Any

import numpy as np

from aristotelian.classifier.inputs.cameras import UNKNOWN
from aristotelian.classifier.model.checks import check_examples, check_examples_header
from aristotelian.classifier.model.examples import Examples, GroupRule
from aristotelian.classifier.model.extras import Embedded, Extras
from aristotelian.classifier.model.thumbnails import pack_thumbnails, unpack_thumbnails
from aristotelian.method.base import Arrays
from aristotelian.method.fitted import with_prefix
from aristotelian.storage import Format, content_digest

EXAMPLES = Format("classifier-examples", 1)


def pack_examples(examples: Examples) -> tuple[Arrays, dict[str, Any]]:
    """Lay out the examples for storage. A model names its own by their `checksum`, which `suggest` leaves as it is."""
    arrays = {"digests": examples.digests, "picked": examples.picked, "vetted": examples.vetted}
    arrays |= pack_thumbnails(examples.thumbnails)
    arrays |= {f"features/{layer}.{pooling}": array for (layer, pooling), array in examples.features.items()}
    arrays |= {} if np.isnan(examples.cameras).all() else {"cameras": examples.cameras}
    arrays |= _pack_extras(extras := examples.extras)
    details = {name: getattr(examples, name).tolist() for name in ("names", "labels", "groups")}
    details |= {
        "columns": list(examples.features),
        "corrections": examples.corrections,
        "overruled": examples.overruled,
        "descriptions": extras.descriptions,
        "texts": list(extras.names),
        **examples.group_rule._asdict(),
    }
    return arrays | {"suggested": examples.suggested}, details | {"checksum": content_digest(details, arrays)}


def unpack_examples(arrays: Arrays, details: dict[str, Any]) -> Examples:
    """Rebuild and check the examples that `pack_examples` laid out."""
    check_examples_header(details)
    examples = Examples(
        np.array(details["names"], object),
        np.array(details["labels"]),
        np.array(details["groups"], object),
        arrays["digests"],
        unpack_thumbnails(arrays),
        arrays["picked"].astype(bool),
        arrays["vetted"].astype(bool),
        arrays.get("cameras", np.tile(UNKNOWN, (len(details["names"]), 1))),
        {(layer, pooling): arrays[f"features/{layer}.{pooling}"] for layer, pooling in details["columns"]},
        GroupRule(details["group_column"], details["group_pattern"]),
        arrays["suggested"].astype(np.uint64),
        tuple(details["corrections"]),
        tuple(details["overruled"]),
        _unpack_extras(arrays, details),
    )
    check_examples(examples)
    return examples


def _pack_extras(extras: Extras) -> Arrays:
    arrays = {"texts": np.stack(list(extras.names.values()))} if extras.names else {}
    for name, embedded in (("copies", extras.copies), ("unlabelled", extras.unlabelled)):
        arrays |= {f"{name}/digests": embedded.digests} if embedded.features else {}
        arrays |= {f"{name}/{layer}.{pooling}": array for (layer, pooling), array in embedded.features.items()}
    return arrays


def _unpack_extras(arrays: Arrays, details: dict[str, Any]) -> Extras:
    def embedded(name: str) -> Embedded:
        own = with_prefix(arrays, f"{name}/")
        features = {
            (layer, pooling): own[key] for layer, pooling in details["columns"] if (key := f"{layer}.{pooling}") in own
        }
        return Embedded(own["digests"], features) if own else Embedded()

    names = dict(zip(details.get("texts", ()), arrays.get("texts", ()), strict=True))
    return Extras(embedded("copies"), embedded("unlabelled"), details.get("descriptions", {}), names)
