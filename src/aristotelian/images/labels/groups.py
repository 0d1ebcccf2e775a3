"""Give each image its group: the one that the user named, joined with those of its augmented copies."""

import re
from collections import defaultdict
from collections.abc import Sequence

from aristotelian.errors import some
from aristotelian.images.labels.listing import Listing, counted
from aristotelian.images.labels.spelling import commonest_spellings

# Roboflow names each copy of `x.jpg` as `x_jpg.rf.<hash>.jpg`.
_COPY = re.compile(r"(.+?\.rf)\.[0-9A-Za-z]{8}")


def assign_groups(listing: Listing) -> None:
    """Apply `group_pattern`, report the images that it or `group_column` misses, and join the groups of copies."""
    options, photos = listing.options, listing.photos
    if options.group_pattern:
        groups = [listing.search(options.group_pattern, photo.path) for photo in photos]
    else:
        # A patient who was typed as `P7` and as `p7` must not be on both sides of a split.
        spelled = commonest_spellings([photo.group for photo in photos if photo.group])
        groups = [spelled.get(photo.group or "") for photo in photos]
        if joined := [f"{typed!r} as {group!r}" for typed, group in spelled.items() if typed != group]:
            listing.warnings.append(f"Groups that are spelled almost alike count as one: {some(joined, 3)}.")
    lone = [listing.name(photo.path) for photo, group in zip(photos, groups, strict=True) if not group]
    if lone and not options.groups_optional:
        which = f"{counted(len(lone), 'image')}: {some(lone, 3)}"
        if options.group_pattern:
            flag = options.spelled("group_pattern")
            listing.faults.append(f"{flag} finds no group for {which}. Make it match every path.")
        elif options.group_column:
            listing.warnings.append(f"The column {options.group_column!r} is empty for {which}.")
    groups = join_copies([photo.path.name for photo in photos], groups)
    listing.photos = [photo._replace(group=group) for photo, group in zip(photos, groups, strict=True)]


def join_copies(file_names: Sequence[str], groups: Sequence[str | None]) -> list[str | None]:
    """Put the copies of each picture in one group: the user's if any has one, and otherwise `<their name>.rf`.

    Where copies have different groups, these become one, under the name that sorts first.
    """
    originals = [match[1] if (match := _COPY.match(name)) else None for name in file_names]
    given = defaultdict(set)
    for original, group in zip(originals, groups, strict=True):
        if original and group:
            given[original].add(group)
    parents: dict[str, str] = {}

    def root(group: str) -> str:
        while group in parents:
            parents[group] = parents.get(parents[group], parents[group])
            group = parents[group]
        return group

    for together in given.values():
        first, *others = sorted(set(map(root, together)))
        parents |= dict.fromkeys(others, first)
    own = [
        group or (original and min(given[original], default=original))
        for original, group in zip(originals, groups, strict=True)
    ]
    return [root(group) if group else None for group in own]
