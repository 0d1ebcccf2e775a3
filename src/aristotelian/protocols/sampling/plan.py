"""The sampling plan: which images an experiment embeds, and what each is used for."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from aristotelian.storage import Format, content_digest

FORMAT = Format("plan", 1)
_VIEWS = 8


class Episodes(NamedTuple):
    """The classes and images of each episode. An image is identified by its row in the image store.

    classes: (episodes, ways)
    support: (episodes, ways, shots)
    queries: (episodes, ways, queries)
    """

    classes: np.ndarray
    support: np.ndarray
    queries: np.ndarray


@dataclass(frozen=True)
class Plan:
    """The M images to embed, and their uses. Row `i` of a feature set is view `views[i]` of image `images[i]`.

    images, views: (M,) rows of the image store, and view numbers
    digests: (M,) the images' pixel digests
    labels: (M,) class numbers; -1 for an image of a base class
    unlabelled: (U,) rows that the encoders are fitted on
    labelled: (trials, N) rows, or (episodes, ways, shots, views) rows; fewer shots take the first ones
    evaluated: (Q,) rows, or (episodes, ways, queries) rows
    groups: (Q,) a number for the group of each evaluated image, or None if no two share one
    """

    images: np.ndarray
    views: np.ndarray
    digests: np.ndarray
    labels: np.ndarray
    unlabelled: np.ndarray
    labelled: np.ndarray
    evaluated: np.ndarray
    groups: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.images)

    @property
    def pictures(self) -> np.ndarray:
        """A unique number for each row's pair of image and view, in ascending order."""
        return self.images * _VIEWS + self.views

    @property
    def episodic(self) -> bool:
        return self.labelled.ndim > 2

    @property
    def identical_trials(self) -> bool:
        """Whether all trials drew the same images, which happens when no class has more than a trial labels."""
        return len(self.labelled) > 1 and bool((self.labelled == self.labelled[0]).all())

    @property
    def episodes(self) -> Episodes:
        """The classes and images of an episodic plan's episodes."""
        support, queries = self.labelled[..., 0], self.evaluated
        return Episodes(self.labels[queries[..., 0]], self.images[support], self.images[queries])

    @cached_property
    def checksum(self) -> str:
        return content_digest({}, self._arrays())

    def _arrays(self) -> dict[str, np.ndarray]:
        return {name: array for name, array in asdict(self).items() if array is not None}

    def save(self, path: Path, classes: list[str], checksums: Mapping[str, str]) -> None:
        """Store the plan, with the class names and the `checksums` of the raw files that the images came from."""
        FORMAT.save_arrays(path, self._arrays(), {"classes": classes, "data": checksums})

    @classmethod
    def load(cls, path: Path) -> "Plan":
        return cls(**FORMAT.load_arrays(path)[0])
