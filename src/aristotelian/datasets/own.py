"""A user's class folders or label table as a study's dataset, with its own splits or seeded ones."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from aristotelian.datasets.catalog import Dataset, Splits
from aristotelian.datasets.readers.imagenet_folders import ImageFile
from aristotelian.digests import remembered_digests
from aristotelian.errors import AristotelianError, some
from aristotelian.images.decoding.bit_depth import Unreadable
from aristotelian.images.decoding.photos import read_photo
from aristotelian.images.labels.conflicts import describe_conflicts, find_conflicts
from aristotelian.images.labels.labelled import list_labelled
from aristotelian.images.labels.options import ReadOptions
from aristotelian.storage import content_digest

# The share that a drawn validation or test split takes: of each class's images, or for episodes of the classes.
_HELD_OUT = 0.2


class OwnImages(NamedTuple):
    """A user's images, with their labels and splits.

    `files` are named relative to `folder`, `digests` has each name's SHA-256, and `notes` are for the log.
    """

    folder: Path
    files: list[ImageFile]
    digests: dict[str, str]
    notes: list[str]

    @property
    def content(self) -> str:
        return content_digest({"files": [(*file, self.digests[file.name]) for file in self.files]})

    def as_dataset(self, title: str) -> Dataset:
        splits = [[file.label for file in self.files if file.split == split] for split in Splits._fields]
        few_shot = set(splits[0]).isdisjoint(splits[2])
        smallest = min(Counter(file.label for file in self.files).values()) if few_shot else 0
        counts = Splits(*map(len, splits)), Splits(*(len(set(labels)) for labels in splits))
        return Dataset(title, "own", "", {}, *counts, smallest_class=smallest)


def list_own(source: str, seed: int, ways: int | None, **reading: Any) -> OwnImages:
    """List a user's dataset, and draw the validation and test splits that it lacks.

    With `ways`, the splits are for episodes of that many classes, and share no class. `reading` has the dataset's keys
    that are fields of `ReadOptions`.
    """
    listing = list_labelled(Path(source).expanduser(), ReadOptions(**reading, seed=seed, in_study=True))
    folder, photos = listing.root, listing.photos
    if absent := [str(photo.path) for photo in photos if not photo.path.is_file()]:
        raise AristotelianError(f"{source} names images that are not there: {some(absent)}. Correct or remove them.")
    names = [(path.relative_to(folder) if path.is_relative_to(folder) else path).as_posix() for path, *_ in photos]
    digests = remembered_digests(folder, names)
    if odd := [ascii(name) for name in names if re.search("[\ud800-\udfff]", name)]:
        raise AristotelianError(f"In {source}, the name {some(odd)} is not UTF-8. Rename it.")
    listed = [ImageFile(photo.split or "train", photo.label, name) for photo, name in zip(photos, names, strict=True)]
    files = without_repeats(listed, digests)
    if not listing.options.skip_conflicts:
        _refuse_copies_with_two_labels(folder, files, digests, listing.doubts)
    if len(labels := {file.label for file in files}) < 2:
        raise AristotelianError(f"The only class in {source} is {labels.pop()!r}. Add images of another.")
    wanted = [split for split in ("test", "validation") if all(file.split != split for file in files)]
    moved = (
        _hold_out_classes(source, files, wanted, seed, ways)
        if ways
        else _hold_out_images(source, files, digests, wanted, seed)
    )
    files = sorted(file._replace(split=moved.get(file.name, file.split)) for file in files)
    return OwnImages(folder, files, digests, listing.notes)


def _refuse_copies_with_two_labels(
    folder: Path, files: list[ImageFile], digests: dict[str, str], doubts: list[str]
) -> None:
    """Raise if identical files have two labels. Those that only decode alike are found by the store's job."""
    conflicts = find_conflicts((digests[file.name], file.name, file.label) for file in files)
    for digest, name in {digests[file.name]: file.name for file in files if digests[file.name] in conflicts}.items():
        try:
            read_photo(folder / name)
        except Unreadable:
            del conflicts[digest]  # Two empty files are identical too, and the job reports them as unreadable.
    if conflicts:
        raise AristotelianError("\n".join([*doubts, describe_conflicts(conflicts, "set `skip_conflicts: true`")]))


def without_repeats(files: list[ImageFile], digests: dict[str, str]) -> list[ImageFile]:
    """Keep one copy of each image in a class, in the last split that has it, so that no scored image is fitted."""
    distinct: dict[tuple[str, str], ImageFile] = {}
    for file in sorted(files, key=lambda file: (-Splits._fields.index(file.split), file)):
        distinct.setdefault((digests[file.name], file.label), file)
    return list(distinct.values())


def _hold_out_images(
    source: str, files: list[ImageFile], digests: dict[str, str], wanted: list[str], seed: int
) -> dict[str, str]:
    """Draw the `wanted` splits from the training images, and give the new split of each image that is drawn."""
    by_class: dict[str, list[str]] = defaultdict(list)
    for file in files:
        by_class[file.label] += [file.name] * (file.split == "train")
    if small := [repr(label) for label, names in by_class.items() if len(names) <= len(wanted)]:
        raise AristotelianError(
            f"In {source}, the class {some(small)} has too few training images: each class needs {len(wanted) + 1} or "
            "more. If the splits share no class, move the dataset to episodic.datasets."
        )
    moved: dict[str, str] = {}
    for names in by_class.values():
        order = sorted(names, key=lambda name: _shuffle_key(seed, digests[name]))
        moved |= _assign_splits(order, dict.fromkeys(wanted, max(1, round(_HELD_OUT * len(names)))))
    return moved


def _hold_out_classes(source: str, files: list[ImageFile], wanted: list[str], seed: int, ways: int) -> dict[str, str]:
    """Draw the `wanted` splits from the training classes, and give the new split of each image that is drawn."""
    homes = Counter(label for label, _ in {(file.label, file.split) for file in files})
    if shared := [repr(label) for label in sorted(homes) if homes[label] > 1]:
        raise AristotelianError(
            f"In {source}, the class {some(shared)} is in two splits, and episodes need unseen classes. Move the "
            "dataset to all_way.datasets, or remove its splits."
        )
    order = sorted({file.label for file in files if file.split == "train"}, key=lambda label: _shuffle_key(seed, label))
    counts = {split: max(ways if split == "test" else 2, round(_HELD_OUT * len(homes))) for split in wanted}
    if len(order) <= sum(counts.values()):
        raise AristotelianError(
            f"{source} has {len(order)} classes to split, and {ways}-way episodes need {sum(counts.values()) + 1}: "
            f"{', '.join(f'{count} for {split}' for split, count in counts.items())}, and one to fit the encoders on. "
            "Lower episodic.ways, or move the dataset to all_way.datasets."
        )
    moved = _assign_splits(order, counts)
    return {file.name: moved[file.label] for file in files if file.label in moved}


def _shuffle_key(seed: int, name: str) -> bytes:
    return hashlib.sha256(ascii((seed, name)).encode()).digest()


def _assign_splits(order: Sequence[str], counts: dict[str, int]) -> dict[str, str]:
    return dict(zip(order, (split for split, count in counts.items() for _ in range(count)), strict=False))
