"""Draw the splits that a user's dataset lacks, so that no group is in two of them.

`groups` names each file's group by a digest, which for an image that stands alone is its own.
"""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Mapping

from aristotelian.datasets.catalog import Splits
from aristotelian.datasets.readers.imagenet_folders import ImageFile
from aristotelian.errors import AristotelianError, some

# The share that a drawn validation or test split takes: of each class's images, or for episodes of the classes.
_HELD_OUT = 0.2


def in_last_split(files: list[ImageFile], groups: Mapping[str, str]) -> list[ImageFile]:
    """Keep each group only in the last split that has it, so that nothing is fitted or chosen on a scored group."""
    last = {groups[file.name]: file.split for file in sorted(files, key=lambda file: Splits._fields.index(file.split))}
    return [file for file in files if file.split == last[groups[file.name]]]


def hold_out_images(source: str, files: list[ImageFile], groups: Mapping[str, str], seed: int) -> list[ImageFile]:
    """Draw the missing splits from the training images, a whole group at a time. A group may have several classes."""
    apart = in_last_split(files, groups)
    wanted, contents = _missing_splits(apart), defaultdict[str, Counter[str]](Counter)
    for file in apart:
        if file.split == "train":
            contents[groups[file.name]][file.label] += 1
    by_class: dict[str, list[str]] = {file.label: [] for file in files}
    for group in sorted(contents, key=lambda group: _shuffle_key(seed, group)):
        for label in contents[group]:
            by_class[label].append(group)
    if small := [repr(label) for label, own in by_class.items() if len(own) <= len(wanted)]:
        lost = " Those of a group that is also in another split are left out." if len(apart) < len(files) else ""
        raise AristotelianError(
            f"In {source}, the class {some(small)} has too few training images: each class needs {len(wanted) + 1} or "
            f"more. A group's images, and copies of one picture, count as one.{lost} If the splits share no class, "
            "move the dataset to episodic.datasets."
        )
    sizes = {label: sum(contents[group][label] for group in own) for label, own in by_class.items()}
    targets, moved = {label: max(1, round(_HELD_OUT * size)) for label, size in sizes.items()}, dict[str, str]()
    for done, split in enumerate(wanted):
        free = {label: [group for group in own if group not in moved] for label, own in by_class.items()}
        moved |= dict.fromkeys(_draw_groups(source, free, contents, targets, len(wanted) - done), split)
    return [file._replace(split=moved.get(groups[file.name], file.split)) for file in apart]


def _draw_groups(
    source: str, free: dict[str, list[str]], contents: Mapping[str, Counter[str]], targets: dict[str, int], spare: int
) -> set[str]:
    """Choose groups with about `targets` images of each class, and leave each class `spare` groups or more.

    `free` lists each class's groups in the order in which they are tried, and `contents` counts each group's classes.
    """
    chosen, counts, left = set[str](), Counter[str](), {label: len(own) for label, own in free.items()}

    def can_take(group: str) -> bool:
        return group not in chosen and all(left[label] > spare for label in contents[group])

    def harm(group: str) -> float:
        """Give the rise in the squared distance from the targets that taking the group would cause."""
        sizes = contents[group].items()
        return sum(size * (size + 2 * (counts[label] - targets[label])) / targets[label] for label, size in sizes)

    def take(group: str) -> None:
        chosen.add(group)
        counts.update(contents[group])
        left.update({label: left[label] - 1 for label in contents[group]})

    # The classes with the fewest groups choose first, since they have the least choice.
    for label in sorted(free, key=lambda label: (len(free[label]), label)):
        for group in free[label]:
            if counts[label] < targets[label] and can_take(group) and harm(group) < 0:
                take(group)
        if counts[label]:
            continue
        if not (possible := list(filter(can_take, free[label]))):
            raise AristotelianError(
                f"In {source}, no group of the class {label!r} can be held out without leaving another class too few "
                "groups to train on. Add images of more groups, or give splits of your own."
            )
        take(min(possible, key=harm))
    return chosen


def hold_out_classes(
    source: str, files: list[ImageFile], groups: Mapping[str, str], seed: int, ways: int
) -> list[ImageFile]:
    """Draw the missing splits from the training classes, and keep one image of each group outside the training split.

    So no episode can have a group in both its support and its queries, and its images are independent.
    """
    homes = Counter(label for label, _ in {(file.label, file.split) for file in files})
    if shared := [repr(label) for label in sorted(homes) if homes[label] > 1]:
        raise AristotelianError(
            f"In {source}, the class {some(shared)} is in two splits, and episodes need unseen classes. Move the "
            "dataset to all_way.datasets, or remove its splits."
        )
    order = sorted({file.label for file in files if file.split == "train"}, key=lambda label: _shuffle_key(seed, label))
    share = round(_HELD_OUT * len(homes))
    counts = {split: max(ways if split == "test" else 2, share) for split in _missing_splits(files)}
    if len(order) <= sum(counts.values()):
        raise AristotelianError(
            f"{source} has {len(order)} classes to split, and {ways}-way episodes need {sum(counts.values()) + 1}: "
            f"{', '.join(f'{count} for {split}' for split, count in counts.items())}, and one to fit the encoders on. "
            "Lower episodic.ways, or move the dataset to all_way.datasets."
        )
    moved = dict(zip(order, (split for split, count in counts.items() for _ in range(count)), strict=False))
    apart = in_last_split([file._replace(split=moved.get(file.label, file.split)) for file in files], groups)
    base = [file for file in apart if file.split == "train"]
    held_out = _one_of_each_group([file for file in apart if file.split != "train"], groups, seed)
    lost = {label for label in homes if label in moved or label not in order} - {file.label for file in held_out}
    if lost or not base:
        raise AristotelianError(
            f"In {source}, the class {some(list(map(repr, sorted(lost or set(order) - set(moved)))))} shares all its "
            "groups with other classes, and episodes need unseen groups as well as unseen classes. Move the dataset to "
            "all_way.datasets."
        )
    return base + held_out


def _one_of_each_group(files: list[ImageFile], groups: Mapping[str, str], seed: int) -> list[ImageFile]:
    """Keep each group's first image. A group of several classes goes to the one that has the fewest images by then."""
    firsts = defaultdict[str, dict[str, ImageFile]](dict)
    for file in sorted(files):
        firsts[groups[file.name]].setdefault(file.label, file)
    kept, counts = [], Counter[str]()
    for group in sorted(firsts, key=lambda group: (len(firsts[group]), _shuffle_key(seed, group))):
        label = min(firsts[group], key=counts.__getitem__)
        counts[label] += 1
        kept.append(firsts[group][label])
    return kept


def _missing_splits(files: list[ImageFile]) -> list[str]:
    return [split for split in ("test", "validation") if all(file.split != split for file in files)]


def _shuffle_key(seed: int, name: str) -> bytes:
    return hashlib.sha256(ascii((seed, name)).encode()).digest()
