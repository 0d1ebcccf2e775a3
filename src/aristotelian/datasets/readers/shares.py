"""Split each class's images by a fixed hash, for a dataset that has no official splits."""

import hashlib
from collections import defaultdict
from collections.abc import Mapping

# In percent of each class. The test split takes the rest.
_TRAIN, _VALIDATION = 10, 30


def split_each_class(labels: Mapping[str, str]) -> dict[str, str]:
    """Give the split of each name in `labels`, which maps an image's name to its class.

    A study's seed plays no part, so no study scores an image that another has fitted its encoders or chosen a layer on.
    """
    by_class = defaultdict(list)
    for name in sorted(labels, key=lambda name: hashlib.sha256(name.encode()).digest()):
        by_class[labels[name]].append(name)
    splits = {}
    for names in by_class.values():
        train, validation = (max(1, len(names) * percent // 100) for percent in (_TRAIN, _VALIDATION))
        for position, name in enumerate(names):
            splits[name] = "train" if position < train else "validation" if position < train + validation else "test"
    return splits
