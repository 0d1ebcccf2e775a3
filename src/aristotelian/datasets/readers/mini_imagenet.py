"""miniImageNet at 84 px, from the pickles that learn2learn uses. Ren et al. (2018) wrote them as RGB."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from aristotelian.datasets.readers.pickles import load_arrays
from aristotelian.datasets.store import SPLITS, Sample


def read(files: Sequence[Path], classes: Sequence[Mapping[str, str]]) -> Iterator[Sample]:
    for split, path in zip(SPLITS, files, strict=True):
        yield from _read_split(path, split, {row["class"] for row in classes if row["split"] == split})


def _read_split(path: Path, split: str, allowed: set[str]) -> Iterator[Sample]:
    content = load_arrays(path)
    if strangers := set(content["class_dict"]) - allowed:
        raise ValueError(f"{path.name} holds {min(strangers)}, which is not a {split} class")
    images = content["image_data"]
    if images.dtype != "uint8" or images.shape[3:] != (3,):
        raise ValueError(f"{path.name} does not hold uint8 RGB images")
    for label, rows in content["class_dict"].items():
        for row in rows:
            yield Sample(split, label, images[row])
