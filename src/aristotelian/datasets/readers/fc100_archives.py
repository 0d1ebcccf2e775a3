"""`fc100_mtl` from the user's own copy of Sun et al.'s archives, packed or unpacked.

Their loader reads `{train,val,test}/<class>/<image>` and takes any name for a class, as we do. Nothing is extracted:
an archive's images are decoded from the archive itself.
"""

import logging
import tarfile
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path, PurePath
from typing import IO

import numpy as np
from PIL import Image

from aristotelian.datasets.store import IMAGE_SUFFIXES, SHORT_NAMES, Sample
from aristotelian.errors import AristotelianError, first_line
from aristotelian.storage import file_digest

_PUBLISHED_MD5 = {
    "train.tar": "80462b3ab41a97cd57f401bceb2a829d",
    "val.tar": "2fe6624b1561e947e7fd55a49b4a342f",
    "test.tar": "93b082e2bbb434299a1cff8f5fa6a331",
}
_CURE = "Replace it with the publisher's file."

log = logging.getLogger(__name__)


def archive_files(folder: Path) -> list[str]:
    """Name the files that are read, relative to `folder`: each split's archive, or else its unpacked images."""
    names = []
    for source in _sources(folder).values():
        names += [source] if source.is_file() else _unpacked_images(source)
    return [path.relative_to(folder).as_posix() for path in names]


def read_archives(folder: Path, classes: Sequence[Mapping[str, str]]) -> Iterator[Sample]:
    """Yield every split's images, and raise if a split does not have FC100's classes."""
    for split, source in _sources(folder).items():
        sizes = Counter[str]()
        for path, file in _archived(source) if source.is_file() else _unpacked(source):
            sizes[path.parent.name] += 1
            yield Sample(split, path.parent.name, _decode(file, source / path))
        _check_classes(source, split, sizes, classes)


def _sources(folder: Path) -> dict[str, Path]:
    sources = {}
    for split, name in SHORT_NAMES.items():
        sources[split] = archive if (archive := folder / f"{name}.tar").is_file() else folder / name
        if not (archive.is_file() or sources[split].is_dir()):
            raise AristotelianError(
                f"{folder} has neither {name}.tar nor a folder {name}. Set datasets.fc100_mtl.folder to the folder "
                "that holds train.tar, val.tar and test.tar, or what they unpack to."
            )
    return sources


def _is_image(path: PurePath) -> bool:
    return path.match("[!.]*/[!.]*") and path.suffix.lower() in IMAGE_SUFFIXES


def _unpacked_images(folder: Path) -> list[Path]:
    return sorted(path for path in folder.glob("*/*") if _is_image(path) and path.is_file())


def _unpacked(folder: Path) -> Iterator[tuple[PurePath, IO[bytes]]]:
    for path in _unpacked_images(folder):
        with path.open("rb") as file:
            yield path.relative_to(folder), file


def _archived(path: Path) -> Iterator[tuple[PurePath, IO[bytes]]]:
    if file_digest(path, "md5") != _PUBLISHED_MD5[path.name]:
        log.warning("%s is not the published archive, whose MD5 is %s", path, _PUBLISHED_MD5[path.name])
    try:
        with tarfile.open(path, "r:") as archive:
            for member in archive:
                if member.isfile() and _is_image(PurePath(member.name)) and (file := archive.extractfile(member)):
                    yield PurePath(member.name), file
    except tarfile.TarError as error:
        raise AristotelianError(f"{path} is not a whole tar archive ({first_line(error)}). {_CURE}") from error


def _decode(file: IO[bytes], place: Path) -> np.ndarray:
    try:
        return np.asarray(Image.open(file, formats=["JPEG", "PNG"]).convert("RGB"))
    except (OSError, SyntaxError, tarfile.TarError, Image.DecompressionBombError) as error:
        raise AristotelianError(f"{place} is not a whole JPEG or PNG. {_CURE}") from error


def _check_classes(source: Path, split: str, sizes: Counter[str], classes: Sequence[Mapping[str, str]]) -> None:
    if strangers := [row for row in classes if row["class"] in sizes and row["split"] != split]:
        raise AristotelianError(f"{source} holds {strangers[0]['class']}, which is not a {split} class. {_CURE}")
    expected = sum(row["split"] == split for row in classes)
    # An archive that was cut between two members reads with no error.
    if len(sizes) != expected or len(set(sizes.values())) > 1:
        raise AristotelianError(
            f"{source} should hold {expected} class folders of equal size, and has {sizes.total():,} images in "
            f"{len(sizes)}. {_CURE}"
        )
