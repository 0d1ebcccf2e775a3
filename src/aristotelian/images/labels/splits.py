"""Recognise the names that people give to training, validation and test splits."""

import re
from typing import NamedTuple

SPLIT_NAMES = {
    name: split
    for split, names in {
        "train": ("train", "training"),
        "validation": ("validation", "val", "valid", "dev"),
        "test": ("test", "testing"),
    }.items()
    for name in names
}
UNLABELLED = "unlabelled"
_WORDS = SPLIT_NAMES | dict.fromkeys(("pred", "predict", "prediction", "unlabeled", "unlabelled"), UNLABELLED)
_FILLER = re.compile("((data)?sets?|data|images?|imgs?|split)$")


class SplitName(NamedTuple):
    """A folder's name, parsed: `seg_train` has the split "train" and the rest ("seg",), without words like "set"."""

    split: str
    rest: tuple[str, ...]


def parse_split(name: str) -> SplitName | None:
    """Find the one word of a folder's name that names a split, as in `seg_train`, `TestSet` or `val2017`."""
    words = [_FILLER.sub("", word.lower()) for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+", name)]
    splits = [_WORDS[word] for word in words if word in _WORDS]
    rest = tuple(word for word in words if word and word not in _WORDS)
    return SplitName(splits[0], rest) if len(splits) == 1 else None
