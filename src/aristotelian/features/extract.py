"""Embed one part of a plan, shard by shard, keeping whatever an earlier run finished."""

import logging
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
from tqdm import tqdm

from aristotelian.backbones.backbone import Backbone, embed_squares
from aristotelian.backbones.catalog import BackboneSpec
from aristotelian.backbones.hardware import (
    choose_device,
    choose_precision,
    claim,
    describe_machine,
    has_native_bf16,
    limit_threads,
)
from aristotelian.backbones.images import dihedral, square
from aristotelian.backbones.weights import as_received, locate
from aristotelian.datasets.store import ImageStore
from aristotelian.errors import AristotelianError
from aristotelian.features.origin import check_same, settle
from aristotelian.features.shards import MANIFEST, column_name, read_shard, shards_of, write_shard
from aristotelian.progress import progress
from aristotelian.protocols.plan import Plan

log = logging.getLogger(__name__)


def extract(
    output: Path,
    store: Path,
    plan: Path,
    weights: Path,
    *,
    backbone: BackboneSpec,
    image_size: int,
    precision: str,
    device: str,
    folder: str | None,
    part: int,
    parts: int,
    title: str,
    threads: int,
) -> None:
    """Write one part's shards, and then the manifest `output` beside them."""
    limit_threads(threads)
    images, wanted, spec = ImageStore(store, folder), Plan.load(plan), as_received(backbone, weights)
    if wanted.images.max() >= len(images.digests) or (images.digests[wanted.images] != wanted.digests).any():
        raise AristotelianError(f"{plan} was drawn from another copy of the data. Delete it and run again.")
    sources = {"revision": locate(spec, weights).revision, "data": images.checksums, "plan": wanted.checksum}
    hardware = choose_device(device)
    origin = _adopt_origin(output.parent, sources, precision, hardware)
    columns = [column_name(layer, pooling) for layer in spec.layers for pooling in spec.poolings]

    @cache
    def network() -> Backbone:
        return Backbone(spec, image_size, str(claimed), origin["precision"])

    shards = shards_of(len(wanted), part, parts)
    todo = [name for name, rows in shards.items() if not _is_whole(output.parent / name, rows, columns, origin)]
    log.info("%d of %d shards to extract on %s: %s", len(todo), len(shards), hardware, origin)
    total = sum(len(shards[name]) for name in todo)
    with claim(hardware) as claimed, progress(None, title, total=total, unit=" images") as bar:
        for name in todo:
            squares = _squares(images, wanted, shards[name], image_size, bar)
            features = embed_squares(network(), squares, spec.layers, spec.poolings)
            named = {column_name(*column): array for column, array in features.items()}
            write_shard(output.parent / name, shards[name].start, named, origin)
            log.info("Wrote %s", name)
    starts = {name: rows.start for name, rows in shards.items()}
    machine = describe_machine(hardware)
    MANIFEST.save_json(output, {"layers": spec.layers, "origin": origin, "shards": starts, "machine": machine})


def _adopt_origin(folder: Path, sources: dict[str, Any], precision: str, hardware: torch.device) -> dict[str, Any]:
    """The origin that all of the set's shards share. `precision: auto` is resolved by whoever comes first."""
    origin = settle(folder, sources | {"precision": choose_precision(precision, hardware)})
    check_same(folder / "origin.json", origin, sources)
    if precision == "auto" and origin["precision"] == "bf16" and not has_native_bf16(hardware):
        raise AristotelianError(
            f"`precision: auto` came to bf16 when {folder} was begun, and this machine's {hardware} has no "
            "native bf16. Finish it on hardware that has, or set `precision: fp32` to extract afresh."
        )
    return origin


def _is_whole(path: Path, rows: range, columns: list[str], origin: dict[str, Any]) -> bool:
    if not path.exists():
        return False
    try:
        _, found = read_shard(path, rows.start, columns, cure="Extracting it again.")
    except AristotelianError as damage:
        log.warning("%s", damage)
        return False
    check_same(path, found, origin)
    return True


def _squares(images: ImageStore, plan: Plan, rows: range, size: int, bar: tqdm) -> Iterator[np.ndarray]:
    for pixels, view in zip(images.read(plan.images[rows]), plan.views[rows], strict=True):
        yield dihedral(square(pixels, size), view)
        bar.update()
