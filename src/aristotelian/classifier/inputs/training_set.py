"""Decode the images that a model is to be fitted on, and find all their faults before any is embedded."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from aristotelian.classifier.inputs.pictures import ImageInput, UnreadableImages, name_of, open_image, read_pixels
from aristotelian.classifier.inputs.resizing import crop_warnings, to_square
from aristotelian.classifier.model.backbone_config import BackboneConfig
from aristotelian.classifier.model.examples import Examples, NewImage, pixel_digest
from aristotelian.errors import AristotelianError, some
from aristotelian.images.decoding.bit_depth import FOREIGN, Range, Scale, Unreadable, shared_ranges
from aristotelian.images.labels.conflicts import describe_conflicts, find_conflicts
from aristotelian.images.labels.listing import counted
from aristotelian.progress import progress

# Pixels are kept in memory up to this many bytes. Further images are decoded again when they are embedded.
_MOST_KEPT = 1 << 29


class TrainingSet(NamedTuple):
    """`config` has the scale of any deep images, and `notes` are lines to show the user."""

    config: BackboneConfig
    pictures: list[NewImage]
    notes: list[str]


def read_training_set(
    images: Sequence[tuple[ImageInput, Any]],
    config: BackboneConfig,
    known: Examples | None = None,
    skip_unreadable: bool = False,
    skip_conflicts: bool = False,
    cures: tuple[str, str] = ("leave them out", "pass skip_conflicts=True"),
    groups: Sequence[str | None] | None = None,
    keep_scale: bool = False,
) -> TrainingSet:
    """Decode labelled images, for a new model or for one that has the `known` examples and keeps its scale.

    `cures` tell the user how to go on despite unreadable images, and despite pictures with two labels. With
    `keep_scale`, the images are for a fitted model to classify, and take the scale in its `config`.
    """
    first, pictures, own, unreadable = _next_number(known), {}, {}, []
    shapes: dict[int, tuple[int, int]] = {}

    def decode(row: int, config: BackboneConfig, scale: Scale) -> NewImage:
        (source, label), group = images[row], groups[row] if groups else None
        photo = open_image(source, scale)
        pixels, shapes[row] = to_square(photo, config.image_size, config.resize), photo.size
        kept = row * pixels.nbytes < _MOST_KEPT
        read = partial(np.asarray, pixels) if kept else partial(read_pixels, source, config, scale)
        return NewImage(name_of(source, first + row), label, group or "", pixel_digest(pixels), read)

    for row, (source, _) in enumerate(progress(images, "Reading", unit=" images")):
        try:
            pictures[row], own[row] = decode(row, config, scale := Scale(config.ranges)), scale.own
        except Unreadable as reason:
            unreadable.append(f"{name_of(source, row)}: {reason}")
    notes = [f"Skipped {fault}" for fault in unreadable]
    if config.resize == "crop":
        notes += crop_warnings(shapes.values())
    if not (known or keep_scale):
        config = replace(config, ranges=shared_ranges(own.values()))
        # Only now is the dataset's scale known, so the images whose own scale differs are read again.
        again = [row for row, each in own.items() if each and Scale(config.ranges).choose(each) != each]
        for row in progress(again, "Rescaling", unit=" images"):
            pictures[row] = decode(row, config, Scale(config.ranges))
    notes += _describe_scale(config.ranges, {pictures[row].name: each for row, each in own.items() if each})

    digests = {row: picture.digest for row, picture in pictures.items()}
    earlier = zip(known.digests.tolist(), known.names, known.labels.tolist(), strict=True) if known else ()
    conflicts = find_conflicts([*earlier, *((digests[row], each.name, each.label) for row, each in pictures.items())])
    faults = []
    if unreadable and not skip_unreadable:
        faults.append(f"{UnreadableImages(unreadable)}\nTo go on without them, {cures[0]}.")
    if conflicts and not skip_conflicts:
        faults.append(describe_conflicts(conflicts, cures[1]))
    if faults:
        raise AristotelianError("\n".join(faults))
    if dropped := [picture.name for row, picture in pictures.items() if digests[row] in conflicts]:
        notes.append(f"Leaving out {counted(len(dropped), 'image')} with two labels: {some(dropped)}.")
    return TrainingSet(config, [picture for row, picture in pictures.items() if digests[row] not in conflicts], notes)


def _next_number(known: Examples | None) -> int:
    """Images in memory are numbered on from those that the model has, so that no two share a name."""
    found = [re.fullmatch(r"image ([0-9]+)", name) for name in (known.names if known else ())]
    return max((int(match[1]) + 1 for match in found if match), default=0)


def _describe_scale(ranges: Sequence[Range], own: dict[str, Range]) -> list[str]:
    notes = []
    for shared in ranges:
        widths = {name: each.width for name, each in own.items() if each.kind == shared.kind}
        used = {name: Scale((shared,)).choose(own[name]) == shared for name in widths}
        if any(used[name] and own[name] != shared for name in widths):
            notes.append(f"Images of more than 8 bits share one scale: {shared}.")
        if dark := [name for name, width in widths.items() if used[name] and FOREIGN * width < shared.width]:
            notes.append(
                f"Warning: That scale leaves {counted(len(dark), 'image')} nearly black: {some(dark, 3)}. If they "
                f"come from another camera than {max(widths, key=widths.__getitem__)}, convert them to 8 bits."
            )
    return notes
