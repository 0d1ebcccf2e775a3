"""Gather the images that a classifier is given: lists of images and labels, folders, or a table."""

import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from aristotelian.classifier.csv_files import from_text
from aristotelian.classifier.inputs.pictures import ImageInput
from aristotelian.errors import AristotelianError
from aristotelian.images.files import photos_at
from aristotelian.images.labels.groups import join_copies
from aristotelian.images.labels.labelled import Use, list_labelled
from aristotelian.images.labels.listing import Listing
from aristotelian.images.labels.options import ReadOptions
from aristotelian.images.labels.packed import load_images
from aristotelian.images.labels.spelling import settled_labels

PathInput = str | os.PathLike[str]
# The options that apply to lists of images and labels too.
_FOR_LISTS = ("skip_unreadable", "skip_conflicts", "similar_labels")


class Sources(NamedTuple):
    """Images that are not yet decoded, each with a label and a group, which may be None.

    `files` are all the files that were met, which no output may overwrite, and `notes` are lines to show the user.
    `origin` is the folder or table that gave the labels, if one did.
    """

    images: Sequence[ImageInput]
    labels: Sequence[Any]
    groups: Sequence[str | None]
    options: ReadOptions
    files: Collection[Path]
    notes: list[str]
    origin: Path | None = None


def labelled_sources(
    images: Iterable[ImageInput] | PathInput,
    labels: Iterable[Any] | None,
    groups: Iterable[Any] | None,
    options: ReadOptions,
    use: Use,
    classes: Sequence[Any] = (),
    label: str | None = None,
) -> Sources:
    """Pair the images with their labels, or without `labels` read both from the folder or table `images`.

    `use`, `classes` and `label` are as for `list_labelled`.
    """
    if labels is not None:
        if options.groups_optional:
            options = replace(options, group_column=None, group_pattern=None, groups_optional=False)
        if label is not None or options != ReadOptions(**{name: getattr(options, name) for name in _FOR_LISTS}):
            raise AristotelianError("`label` and the options for a folder or table do not go with `labels`. Drop them.")
        return _from_lists(list(as_images(images)), labels, groups, options, classes)
    if not isinstance(images, str | os.PathLike) or groups is not None:
        raise AristotelianError("Pass `labels`, or else the path of one folder or table as `images`, and no `groups`.")
    source, names = Path(images), list(map(str, classes))
    listing = list_labelled(source, options, use=use, label=label, classes=names)
    _, labels, _, groups = map(list, zip(*listing.photos, strict=True))
    if source.is_file() and names:
        # Our own pages and tables put an apostrophe before a label that looks like a formula.
        labels = [each if each in names else from_text(each) for each in labels]
    return Sources(load_images(listing), labels, groups, options, listing.inputs, listing.notes, source)


def unlabelled_sources(images: Iterable[ImageInput], skip_unreadable: bool) -> Sources:
    """List the images, with each folder replaced by the images below it."""
    listing = Listing(Path())
    found, options = list(find_images(as_images(images), listing)), ReadOptions(skip_unreadable=skip_unreadable)
    return Sources(found, [None] * len(found), [None] * len(found), options, list(files_among(found)), listing.notes)


def sampled(sources: Sources, most: int) -> Sources:
    """Keep at most so many unlabelled images, by a seeded draw, and say so."""
    if (count := len(sources.images)) <= most:
        return sources
    images = [sources.images[row] for row in np.sort(np.random.RandomState(0).permutation(count)[:most])]
    notes = [*sources.notes, f"Using {most:,} of the {count:,} unlabelled images, drawn at random."]
    return sources._replace(images=images, labels=[None] * most, groups=[None] * most, notes=notes)


def find_images(images: Iterable[ImageInput], listing: Listing | None = None) -> Iterator[ImageInput]:
    """Yield the images, searching each folder among them. Its other files are recorded in the `listing`."""
    for image in images:
        if isinstance(image, str | os.PathLike) and not Path(image).is_file():
            yield from photos_at([Path(image)], listing)
        else:
            yield image


def files_among(images: Iterable[object]) -> Iterator[Path]:
    return (Path(image) for image in images if isinstance(image, str | os.PathLike))


def as_images(images: Iterable[ImageInput] | PathInput) -> Iterable[ImageInput]:
    """Return `images`, or raise if it is a single image or path."""
    one_in_colour = isinstance(images, np.ndarray) and images.ndim == 3 and images.shape[2] in (3, 4)
    if isinstance(images, str | os.PathLike | Image.Image) or one_in_colour:
        raise AristotelianError("`images` is a single image or path. Pass a list of them.")
    return images


def as_several(images: Iterable[ImageInput] | PathInput | None) -> Iterable[ImageInput]:
    """Put a single path in a list, and take None for no images."""
    return [] if images is None else [images] if isinstance(images, str | os.PathLike) else images


def _from_lists(
    images: list[ImageInput],
    labels: Iterable[Any],
    groups: Iterable[Any] | None,
    options: ReadOptions,
    classes: Sequence[Any],
) -> Sources:
    labels = [label.item() if isinstance(label, np.generic) else label for label in labels]
    if len(images) != len(labels):
        raise AristotelianError(f"There are {len(images)} images and {len(labels)} labels. Give each image one.")
    if not any(all(isinstance(label, kind) for label in (*classes, *labels)) for kind in (str, int)):
        raise AristotelianError("A model's labels must be all strings or all whole numbers. Convert them.")
    if labels and isinstance(labels[0], str):
        labels, faults = settled_labels(labels, classes, options)
        if faults:
            raise AristotelianError("\n".join(faults) + " In Python the keyword is `similar_labels`.")
    groups = [None] * len(images) if groups is None else groups
    names = [None if group is None or group != group else str(group) for group in groups]  # NaN is no group either.
    if len(names) != len(images):
        raise AristotelianError(
            f"There are {len(images)} images and {len(names)} groups. Give each image one, or None."
        )
    file_names = [Path(image).name if isinstance(image, str | os.PathLike) else "" for image in images]
    return Sources(images, labels, join_copies(file_names, names), options, list(files_among(images)), [])
