"""Embed one part of a plan, shard by shard, keeping whatever an earlier run finished."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import product, starmap
from pathlib import Path
from typing import Any

import numpy as np
import torch

from aristotelian.backbones.backbone import Backbone, Column, embed_pixels
from aristotelian.backbones.catalog import PROJECTED, BackboneSpec
from aristotelian.backbones.cost import cost_of
from aristotelian.backbones.devices.choice import claim
from aristotelian.backbones.devices.hardware import (
    compiling_pays,
    describe_machine,
    has_native_bf16,
    limit_threads,
    precision_for_jobs,
)
from aristotelian.backbones.preprocessing import square
from aristotelian.backbones.receipt import as_received
from aristotelian.backbones.weights import locate
from aristotelian.datasets.store import ImageStore
from aristotelian.errors import AristotelianError
from aristotelian.features.origin import check_same, record_origin
from aristotelian.features.parts import manifest_of, unfinished
from aristotelian.features.reuse import CachedRows, cached_rows
from aristotelian.features.shards import (
    MANIFEST,
    SD,
    column_name,
    files_of_columns,
    read_shard,
    sd_file,
    shards_of,
    write_shard,
)
from aristotelian.overlap import overlapped
from aristotelian.progress import progress
from aristotelian.protocols.sampling.plan import Plan
from aristotelian.storage import NewerFormat

_MOST_HELPERS = 4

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
    reusable: Mapping[str, str],
    part: int,
    parts: int,
    title: str,
    threads: int,
    with_sd: bool = False,
) -> None:
    """Write one part's shards and their manifest into the folder `output`.

    `with_sd` also stores the pooling `sd`. `reusable` maps the folders of other feature sets to their plans.
    """
    limit_threads(threads)
    images, wanted, spec = ImageStore(store, folder), Plan.load(plan), as_received(backbone, weights)
    if wanted.images.max() >= len(images.digests) or (images.digests[wanted.images] != wanted.digests).any():
        raise AristotelianError(f"{plan} was drawn from another copy of the data. Delete it and run again.")
    sources = {"revision": locate(spec, weights).revision, "data": images.checksums, "plan": wanted.checksum}
    work = unfinished(output)
    work.mkdir(parents=True, exist_ok=True)
    shards = {work / name: rows for name, rows in shards_of(len(wanted), part, parts).items()}
    with claim(device, precision) as hardware:
        origin = _shared_origin(output.parent, sources, precision, device, hardware)
        todo: dict[tuple[str, ...], dict[Path, range]] = defaultdict(dict)
        for path, rows in shards.items():
            if lacking := _lacking_poolings(path, rows, spec, with_sd, origin):
                todo[lacking][path] = rows
        log.info("%d of %d shards to extract on %s: %s", sum(map(len, todo.values())), len(shards), hardware, origin)
        known: dict[str, bool] = {}
        if todo:
            network = Backbone(spec, image_size, str(hardware), origin["precision"])
            known = {"text_tower": network.has_text_tower}
            if compiling_pays(hardware, len(wanted) / parts * cost_of(spec, image_size).flops):
                network._network.compile_blocks()
            on_cpu = hardware.type == "cpu"
            # A CPU has no core to spare for reading and writing, which there take a few percent of the time.
            helpers = 0 if on_cpu else min(threads, _MOST_HELPERS)
            # A GPU reuses no rows: embedding is quicker than looking them up, and its rounding depends on the batch.
            others = {at: plan for at, plan in reusable.items() if on_cpu and Path(at).name != output.parent.name}
            for poolings, paths in todo.items():
                write_shards(paths, network, images, wanted, origin, others, title, helpers, poolings)
    starts = {path.name: rows.start for path, rows in shards.items()}
    held = {"layers": spec.layers, "poolings": spec.poolings, "shards": starts} | known
    MANIFEST.save_json(manifest_of(work), held | {"origin": origin, "machine": describe_machine(hardware)})
    work.replace(output)


def write_shards(
    paths: Mapping[Path, range],
    backbone: Backbone,
    images: ImageStore,
    plan: Plan,
    origin: Mapping[str, Any],
    reusable: Mapping[str, str],
    title: str,
    helpers: int,
    poolings: Sequence[str] = (),
) -> None:
    """Embed each path's rows of the plan, except those that a set in `reusable` already has.

    With `helpers`, that many threads read ahead, and as many write behind. `poolings` default to the backbone's own.
    """
    columns = list(product(backbone.layers, poolings or backbone._spec.poolings))
    columns += [(backbone.layers[-1], PROJECTED)] * (SD in poolings and backbone.has_text_tower)
    names: dict[Column, str] = {column: column_name(*column) for column in columns}

    def read(path: Path) -> tuple[Path, list[CachedRows], np.ndarray, np.ndarray]:
        cached = list(cached_rows(reusable, plan, paths[path], list(names.values()), origin))
        own = np.delete(np.arange(len(paths[path])), [place for places, _ in cached for place in places])
        pictures: Iterable[np.ndarray] = images.read(plan.images[paths[path]][own])
        # Pictures of one size go to a GPU as they are, which is less to copy, and are resized there.
        if not (helpers and images.uniform):
            pictures = (square(picture, backbone.image_size) for picture in pictures)
        return path, cached, own, np.array(list(pictures))

    def embed(
        path: Path, cached: list[CachedRows], own: np.ndarray, pixels: np.ndarray
    ) -> tuple[Path, list[CachedRows]]:
        bar.update(len(paths[path]) - len(own))
        log.info("Embedding %d of the %d rows of %s", len(own), len(paths[path]), path.name)
        if not len(own):
            return path, cached
        features = embed_pixels(backbone, pixels, list(names), plan.views[paths[path]][own], bar.update)
        return path, [*cached, (own, {names[column]: array for column, array in features.items()})]

    def write(shard: tuple[Path, list[CachedRows]]) -> str:
        path, pieces = shard
        order = np.argsort(np.concatenate([places for places, _ in pieces]))
        columns = {name: np.concatenate([piece[name] for _, piece in pieces])[order] for name in names.values()}
        for file, held in files_of_columns(path, columns).items():
            write_shard(file, paths[path].start, {name: columns[name] for name in held}, origin)
        return path.name

    with progress(None, title, total=sum(map(len, paths.values())), unit=" images") as bar:
        for name in overlapped(write, starmap(embed, overlapped(read, paths, helpers)), helpers):
            log.info("Wrote %s", name)


def _shared_origin(
    folder: Path, sources: dict[str, Any], precision: str, device: str, hardware: torch.device
) -> dict[str, Any]:
    """The origin that all of the set's shards share. The first job to start resolves `precision: auto`."""
    origin = record_origin(folder, sources | {"precision": precision_for_jobs(precision, device, hardware)})
    check_same(folder / "origin.json", origin, sources)
    if precision == "auto" and origin["precision"] == "bf16" and not has_native_bf16(hardware):
        raise AristotelianError(
            f"`precision: auto` came to bf16 when {folder} was begun, and this machine's {hardware} has no "
            "native bf16. Finish it on hardware that has, or set `precision: fp32` to extract afresh."
        )
    return origin


def _lacking_poolings(
    shard: Path, rows: range, spec: BackboneSpec, with_sd: bool, origin: dict[str, Any]
) -> tuple[str, ...]:
    """List the poolings that are not yet stored whole for a shard's rows."""
    lacking: list[str] = []
    files: dict[Path, Sequence[str]] = {shard: spec.poolings, sd_file(shard): [SD] if with_sd else []}
    for path, poolings in files.items():
        names = [column_name(*column) for column in product(spec.layers, poolings)]
        if names and not _is_whole(path, rows, names, origin):
            lacking += poolings
    return tuple(lacking)


def _is_whole(path: Path, rows: range, columns: list[str], origin: dict[str, Any]) -> bool:
    if not path.exists():
        return False
    try:
        _, found = read_shard(path, rows.start, columns, cure="Extracting it again.")
    except NewerFormat:
        raise
    except AristotelianError as damage:
        log.warning("%s", damage)
        return False
    check_same(path, found, origin)
    return True
