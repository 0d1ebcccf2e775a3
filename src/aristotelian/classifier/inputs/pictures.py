"""Decode a classifier's input, and name every image that cannot be read."""

import os
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import starmap
from operator import call
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from aristotelian.classifier.inputs.resizing import to_square
from aristotelian.errors import AristotelianError
from aristotelian.images.changed_pixels import has_changed
from aristotelian.images.decoding.bit_depth import Range, Scale, Unreadable
from aristotelian.images.decoding.photos import as_photo, read_photo
from aristotelian.images.labels.listing import counted
from aristotelian.images.labels.packed import PackedImage
from aristotelian.overlap import overlapped

ImageInput = str | os.PathLike[str] | Image.Image | np.ndarray | PackedImage

# Each may hold a photo several times over.
DECODING_THREADS = min(8, os.cpu_count() or 1)
_AHEAD = 32
# A JPEG is decoded at no less than this many times the size that the backbone sees. At half of it, labels
# changed that were no near ties.
_OVERSAMPLING = 3


class Preparation(NamedTuple):
    """How a model's images are prepared. Each field is that of `BackboneConfig`."""

    image_size: int
    resize: str
    ranges: tuple[Range, ...]
    version: int


class Picture(NamedTuple):
    """A named image as the backbone takes it."""

    name: str
    pixels: np.ndarray
    """uint8, already square and at the backbone's size."""


class NewImage(NamedTuple):
    """An image that is known to be readable. `group` may be empty, and `camera` is what `measure_camera` gives.

    `read` gives its pixels, as in a `Picture`, and `photo` gives it at its own size and shape.
    """

    name: str
    label: Any
    group: str
    digest: int
    read: Callable[[], np.ndarray]
    photo: Callable[[], Image.Image]
    camera: tuple[float, ...]


class UnreadableImages(AristotelianError):
    """The error that lists each unreadable image, by its name and the reason."""

    def __init__(self, faults: list[str]) -> None:
        super().__init__("\n  ".join([f"{counted(len(faults), 'image')} cannot be read. Replace or remove:", *faults]))


def read_pictures(images: Iterable[ImageInput], preparation: Preparation) -> Iterator[Picture]:
    """Decode images to classify, and at the end list the unreadable ones in one error."""
    faults = []
    for outcome in pictures_or_faults(images, preparation):
        if not isinstance(outcome, Picture):
            faults.append(": ".join(outcome))
        elif not faults:
            yield outcome
    if faults:
        raise UnreadableImages(faults)


def pictures_or_faults(images: Iterable[ImageInput], preparation: Preparation) -> Iterator[Picture | tuple[str, str]]:
    """Yield each image to classify, or its name and why it cannot be read. Files are decoded in the background.

    A large JPEG is decoded at a fraction of its size. That changes its digest, so these pictures are never stored.
    """
    least_side = None if preparation.version == 1 else _OVERSAMPLING * preparation.image_size

    def read(source: ImageInput, number: int) -> Picture | tuple[str, str]:
        name = name_of(source, number)
        try:
            return Picture(name, read_pixels(source, preparation, Scale(preparation.ranges), least_side))
        except Unreadable as reason:
            return name, str(reason)

    def task(number: int, source: ImageInput) -> Callable[[], Picture | tuple[str, str]]:
        if is_file(source):
            return partial(read, source, number)
        outcome = read(source, number)
        return lambda: outcome

    return overlapped(call, starmap(task, enumerate(images)), DECODING_THREADS, _AHEAD)


def is_file(source: ImageInput) -> bool:
    """Say whether another thread may read the image. One in memory may change or close once the next is asked for."""
    return isinstance(source, str | os.PathLike)


def name_of(source: ImageInput, number: int) -> str:
    """Name a file by its path, and an image in memory by its `number`."""
    if isinstance(source, PackedImage):
        return source.name
    return str(source) if isinstance(source, str | os.PathLike) else f"image {number}"


def read_pixels(
    source: ImageInput, preparation: Preparation, scale: Scale, least_side: int | None = None
) -> np.ndarray:
    """Give the uint8 square that the backbone sees."""
    return to_square(open_image(source, preparation, scale, least_side), preparation.image_size, preparation.resize)


def open_image(
    source: ImageInput, preparation: Preparation, scale: Scale, least_side: int | None = None
) -> Image.Image:
    """Decode a path, PIL image or array as upright 8-bit RGB, or raise `Unreadable`.

    A model of an earlier release gets the pixels that it got then, or none.
    """
    earlier = preparation.version == 1
    if isinstance(source, str | os.PathLike):
        photo = read_photo(Path(source), scale, not earlier, least_side)
        if earlier and has_changed(Path(source), profiles=False):
            raise Unreadable("the release that fitted this model misread such files. Fit the model again")
        return photo
    if isinstance(source, PackedImage):
        if isinstance(source.content, bytes):
            return read_photo(source.content, scale, profiles=not earlier)
        return as_photo(source.content, scale)
    if not isinstance(source, Image.Image | np.ndarray):
        raise Unreadable(f"it is of type {type(source).__name__}, and not a path, PIL image or array")
    try:
        return as_photo(source, scale, profiles=not earlier)
    except OSError as error:  # Pillow opens a file lazily, so a damaged one fails only here.
        raise Unreadable(str(error)) from error
