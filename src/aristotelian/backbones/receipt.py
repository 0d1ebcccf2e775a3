"""The receipt of a backbone's download: the revision that was fetched, and for a hooked model its layers."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from aristotelian.backbones.catalog import HUB, BackboneSpec, HubSpec
from aristotelian.backbones.hub.layouts import TOKENIZER
from aristotelian.backbones.weights import locate
from aristotelian.errors import AristotelianError
from aristotelian.storage import Format

RECEIPT = Format("weights-receipt", 1)


def write_receipt(output: Path, *, backbone: BackboneSpec, image_size: int) -> None:
    """Download the weights ahead of extraction, which may run on a node with no network."""
    checkpoint = locate(backbone)
    details: dict[str, object] = {"revision": checkpoint.revision}
    if isinstance(backbone, HubSpec):
        from aristotelian.backbones.backbone import Backbone  # Slow to import, and needed only here.

        loaded = Backbone(backbone, image_size, "cpu", "fp32")
        details["found"] = (loaded.layers, loaded._spec.poolings)
        if loaded.has_text_tower and backbone.weights == HUB and checkpoint.tensors:
            from aristotelian.backbones.hub.files import download_beside

            with suppress(AristotelianError):  # Only class names need it, and their job says so.
                download_beside(backbone, checkpoint.tensors, TOKENIZER)
    RECEIPT.save_json(output, details)


def as_received(spec: BackboneSpec, receipt: Path) -> BackboneSpec:
    """Pin `spec` to the commit that was downloaded, which the Hub's client then finds in its cache."""
    return replace(spec, **RECEIPT.load_json(receipt))
