"""miniImageNet and tieredImageNet from image files that the user already holds."""

import csv
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from aristotelian.datasets.store import IMAGE_SUFFIXES, SHORT_NAMES
from aristotelian.errors import AristotelianError

_LAYOUTS = {
    "ilsvrc": "ILSVRC-2012's train folder, which holds a folder for each synset",
    "folders": "a folder laid out as {train,val,test}/<synset>/<image>",
}


class ImageFile(NamedTuple):
    split: str
    label: str
    name: str
    """The file's path, relative to the user's folder."""


def list_images(dataset: str, way: str, folder: Path, classes: Sequence[Mapping[str, str]]) -> list[ImageFile]:
    """List the images of every class in the official splits. Other folders are ignored."""
    files = []
    for row in classes:
        place = row["class"] if way == "ilsvrc" else f"{SHORT_NAMES[row['split']]}/{row['class']}"
        names = sorted(path.name for path in (folder / place).glob("[!.]*") if path.suffix.lower() in IMAGE_SUFFIXES)
        if not names:
            raise AristotelianError(
                f"{folder / place} has no images, and {row['class']} is a {row['split']} class of {dataset}. Set "
                f"datasets.{dataset}.folder to {_LAYOUTS[way]}, with the few-shot class splits."
            )
        files += [ImageFile(row["split"], row["class"], f"{place}/{name}") for name in names]
    return files


def keep_listed(files: Sequence[ImageFile], lists: Sequence[Path]) -> list[ImageFile]:
    """Keep the 600 images of each ILSVRC class that are in Ravi and Larochelle's miniImageNet lists.

    A name in those lists is a synset followed by a position, from 1, among that synset's files in numerical order.
    """
    by_class: dict[str, list[ImageFile]] = {}
    for file in sorted(files, key=_number):
        by_class.setdefault(file.label, []).append(file)
    kept = []
    for path in lists:
        for row in csv.DictReader(path.read_text(encoding="utf-8-sig").splitlines()):
            members, position = by_class[row["label"]], int(Path(row["filename"]).stem.removeprefix(row["label"]))
            if position > len(members):
                raise AristotelianError(
                    f"miniImageNet needs image {position} of {row['label']}, whose folder has {len(members)}. "
                    "Unpack the whole of ILSVRC-2012's training set, or use `way: folders` for a subset."
                )
            kept.append(members[position - 1])
    return kept


def _number(file: ImageFile) -> int:
    if found := re.fullmatch(rf"{file.label}_(\d+)", Path(file.name).stem):
        return int(found[1])
    raise AristotelianError(
        f"{file.name} is not named as ILSVRC-2012's images are, <synset>_<number>.JPEG, and would shift the "
        "positions in miniImageNet's lists. Move it away."
    )
