"""A user's class folders or label table as a study's dataset, with its own splits or seeded ones."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from aristotelian.datasets.catalog import Dataset, Splits
from aristotelian.datasets.groups import find_groups
from aristotelian.datasets.own_splits import hold_out_classes, hold_out_images
from aristotelian.datasets.readers.imagenet_folders import ImageFile
from aristotelian.digests import remembered_digests
from aristotelian.errors import AristotelianError, some
from aristotelian.images.decoding.bit_depth import Unreadable
from aristotelian.images.decoding.photos import read_photo
from aristotelian.images.labels.conflicts import describe_conflicts, find_conflicts
from aristotelian.images.labels.labelled import list_labelled
from aristotelian.images.labels.listing import counted
from aristotelian.images.labels.options import ReadOptions
from aristotelian.storage import content_digest


class OwnImages(NamedTuple):
    """A user's images, with their labels and splits.

    `files` are named relative to `folder`, `digests` has each name's SHA-256, and `notes` are for the log. `groups`
    names the group of each held-out file that shares one, and `left_out` are the files that their group ruled out.
    """

    folder: Path
    files: list[ImageFile]
    digests: dict[str, str]
    notes: list[str]
    groups: Mapping[str, str] = {}
    left_out: Sequence[ImageFile] = ()

    @property
    def content(self) -> str:
        parts: dict[str, Any] = {
            "files": [(*file, self.digests[file.name]) for file in self.files],
            "groups": self.groups,
            "left_out": [(*file, self.digests[file.name]) for file in self.left_out],
        }
        return content_digest({name: part for name, part in parts.items() if part})

    def as_dataset(self, title: str) -> Dataset:
        splits = [[file.label for file in self.files if file.split == split] for split in Splits._fields]
        few_shot = set(splits[0]).isdisjoint(splits[2])
        smallest = min(Counter(file.label for file in self.files).values()) if few_shot else 0
        counts = Splits(*map(len, splits)), Splits(*(len(set(labels)) for labels in splits))
        return Dataset(title, "own", "", {}, *counts, smallest_class=smallest)


def list_own(source: str, seed: int, ways: int | None, **reading: Any) -> OwnImages:
    """List a user's dataset, and draw the validation and test splits that it lacks. No group is in two splits.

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
    groups = find_groups(folder, digests, zip(names, (photo.group for photo in photos), strict=True))
    kept = hold_out_classes(source, files, groups, seed, ways) if ways else hold_out_images(source, files, groups, seed)
    sizes, used = Counter(groups[file.name] for file in kept), {file.name for file in kept}
    notes, left_out = list(listing.notes), sorted(file for file in files if file.name not in used)
    if len(sizes) < len(kept):
        notes.append(f"Keeping groups and copies together: {len(kept):,} images are in {len(sizes):,} groups.")
    if left_out:
        why = "already has an image in the held-out classes" if ways else "is also in the validation or test split"
        which = some([file.name for file in left_out], 3)
        notes.append(f"Leaving out {counted(len(left_out), 'image')} whose group or copy {why}: {which}.")
    scored = {file.name: groups[file.name] for file in kept if file.split != "train" and sizes[groups[file.name]] > 1}
    return OwnImages(folder, sorted(kept), digests, notes, scored, left_out)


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
