"""Decode the images that a model is to be fitted on, and find all their faults before any is embedded."""

import re
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from aristotelian.classifier.inputs.cameras import measure_camera
from aristotelian.classifier.inputs.pictures import (
    DECODING_THREADS,
    NewImage,
    UnreadableImages,
    is_file,
    name_of,
    open_image,
    read_pixels,
)
from aristotelian.classifier.inputs.resizing import crop_warnings, to_square
from aristotelian.classifier.inputs.sources import Sources
from aristotelian.classifier.model.backbone_config import BackboneConfig
from aristotelian.classifier.model.examples import Examples, pixel_digest
from aristotelian.errors import AristotelianError, some
from aristotelian.images.decoding.bit_depth import OTHER_CAMERA_RATIO, Range, Scale
from aristotelian.images.decoding.collection import DecodedImages
from aristotelian.images.labels.conflicts import describe_conflicts, find_conflicts
from aristotelian.images.labels.listing import counted

# Pixels are kept in memory up to this many bytes. Further images are decoded again when they are embedded.
_MOST_KEPT = 1 << 29


class TrainingSet(NamedTuple):
    """The images that can be used, a `config` with the scale of any deep ones, and `notes` to show the user."""

    config: BackboneConfig
    pictures: list[NewImage]
    notes: list[str]


def read_training_set(
    sources: Sources,
    config: BackboneConfig,
    advice: Callable[[str], str],
    known: Examples | None = None,
    keep_scale: bool = False,
) -> TrainingSet:
    """Decode the images, for a new model or for one that has the `known` examples and keeps its scale.

    `advice` says how to turn on the option that would skip a fault. With `keep_scale`, the images are for a fitted
    model to classify, and take the scale in its `config`.
    """
    first, shapes = _next_number(known), list[tuple[int, int]]()

    def decode(row: int, scale: Scale) -> NewImage:
        source, label, group = sources.images[row], sources.labels[row], sources.groups[row]
        reopen = partial(open_image, source, config.preparation, scale)
        shapes.append((photo := reopen()).size)
        pixels = to_square(photo, config.image_size, config.resize)
        kept = row * pixels.nbytes < _MOST_KEPT
        read = partial(np.asarray, pixels) if kept else partial(read_pixels, source, config.preparation, scale)
        camera = measure_camera(source, photo.size, pixels)
        return NewImage(name_of(source, first + row), label, group or "", pixel_digest(pixels), read, reopen, camera)

    threads = DECODING_THREADS if all(map(is_file, sources.images)) else 0
    decoded = DecodedImages(range(len(sources.images)), decode, "Reading", config.ranges, threads)
    unreadable = [f"{name_of(sources.images[row], row)}: {reason}" for row, reason in decoded.unreadable.items()]
    notes = [f"Skipped {fault}" for fault in unreadable]
    if config.resize == "crop":
        notes += crop_warnings(shapes)
    if not (known or keep_scale):
        config = replace(config, ranges=decoded.shared)
        decoded.rescale()
    notes += _describe_scale(config.ranges, {decoded.images[row].name: own for row, own in decoded.own_ranges.items()})

    pictures = list(decoded.images.values())
    earlier = zip(known.digests.tolist(), known.names, known.labels.tolist(), strict=True) if known else ()
    conflicts = find_conflicts([*earlier, *((each.digest, each.name, each.label) for each in pictures)])
    faults = []
    if unreadable and not sources.options.skip_unreadable:
        faults.append(f"{UnreadableImages(unreadable)}\nTo go on without them, {advice('skip_unreadable')}.")
    if conflicts and not sources.options.skip_conflicts:
        faults += _describe_conflicts(conflicts, pictures, known, advice("skip_conflicts"))
    if faults:
        raise AristotelianError("\n".join(faults))
    if dropped := [each.name for each in pictures if each.digest in conflicts]:
        notes.append(f"Leaving out {counted(len(dropped), 'image')} with two labels: {some(dropped)}.")
    return TrainingSet(config, [each for each in pictures if each.digest not in conflicts], notes)


def check_enough_left(sources: Sources, pictures: Sequence[NewImage], known: Examples | None) -> None:
    """Raise if skipping the faulty images left none, or none of some class in a folder or table."""
    kept = {picture.label for picture in pictures} | set(known.labels.tolist() if known else ())
    if sources.origin and (lost := sorted(set(sources.labels) - kept)):
        raise AristotelianError(
            f"No image of the class {some(list(map(repr, lost)))} can be read and used. Add some, or remove it."
        )
    if not pictures and (sources.origin or sources.options.skip_unreadable):
        raise AristotelianError(f"None of the images can be read{' and used' if sources.origin else ''}.")


def _describe_conflicts(
    conflicts: dict[Hashable, str], pictures: Sequence[NewImage], known: Examples | None, skip: str
) -> list[str]:
    """Word the faults of the images that have another label in the model, and of those that are given with two."""
    labels = dict(zip(known.digests.tolist(), known.labels.tolist(), strict=True)) if known else {}
    changed = [
        f"{each.name} is {labels[each.digest]!r} there, and {each.label!r} here"
        for each in pictures
        if labels.get(each.digest, each.label) != each.label
    ]
    heading = (
        f"The model already has {counted(len(changed), 'image')} with another label. To change the model's labels, "
        f"use `relabel`. To keep them, {skip}."
    )
    others = {digest: line for digest, line in conflicts.items() if digest not in labels}
    return ["\n  ".join([heading, *changed])] * bool(changed) + ([describe_conflicts(others, skip)] if others else [])


def _next_number(known: Examples | None) -> int:
    """Give the next free number for an image in memory, so that no two of a model's examples share a name."""
    found = [re.fullmatch(r"image ([0-9]+)", name) for name in (known.names if known else ())]
    return max((int(match[1]) + 1 for match in found if match), default=0)


def _describe_scale(ranges: Sequence[Range], own: dict[str, Range]) -> list[str]:
    notes = []
    for shared in ranges:
        widths = {name: each.width for name, each in own.items() if each.kind == shared.kind}
        used = {name: Scale((shared,)).choose(own[name]) == shared for name in widths}
        if any(used[name] and own[name] != shared for name in widths):
            notes.append(f"Images of more than 8 bits share one scale: {shared}.")
        if dark := [name for name, width in widths.items() if used[name] and OTHER_CAMERA_RATIO * width < shared.width]:
            notes.append(
                f"Warning: That scale leaves {counted(len(dark), 'image')} nearly black: {some(dark, 3)}. If they "
                f"come from another camera than {max(widths, key=widths.__getitem__)}, convert them to 8 bits."
            )
    return notes
