"""EuroSAT's RGB pictures, from the publisher's archive of `2750/<class>/<class>_<number>.jpg`."""

from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath
from zipfile import ZipFile

from aristotelian.datasets.readers.shares import split_each_class
from aristotelian.datasets.store import Sample, decode_rgb


def read(files: Sequence[Path], *_: object) -> Iterator[Sample]:
    with ZipFile(files[0]) as archive:
        members = [path for path in map(PurePosixPath, archive.namelist()) if path.match("2750/*/[!.]*.jpg")]
        if not members:
            raise ValueError("it has no 2750/<class>/<image>.jpg")
        splits = split_each_class({member.stem: member.parent.name for member in members})
        for member in members:
            content = archive.read(str(member))
            try:
                pixels = decode_rgb(content, ["JPEG"])
            except OSError as error:
                raise ValueError(f"{member} is not a whole JPEG") from error
            yield Sample(splits[member.stem], member.parent.name, pixels)
