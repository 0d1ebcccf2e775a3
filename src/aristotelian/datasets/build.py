"""Turn a dataset's raw files into its image store."""

import csv
import logging
from collections.abc import Iterator, Sequence
from pathlib import Path
from pkgutil import resolve_name
from zipfile import BadZipFile

from aristotelian.datasets.download import verified_checksum
from aristotelian.datasets.store import Sample, write_store
from aristotelian.errors import AristotelianError, first_line
from aristotelian.progress import progress

log = logging.getLogger(__name__)


def build_store(
    output: Path, raw: Sequence[Path] = (), class_splits: Path | None = None, *, dataset: str, reader: str
) -> None:
    """A reader takes the raw files and the rows of the class splits, and yields `Sample`s one at a time."""
    names = [f"{path.parent.name}/{path.name}" for path in raw]
    checksums = {name: verified_checksum(name, path) for name, path in zip(names, raw, strict=True)}
    classes = list(csv.DictReader(class_splits.read_text("utf-8-sig").splitlines())) if class_splits else []

    def samples() -> Iterator[Sample]:
        try:
            yield from resolve_name(reader)(raw, classes)
        except (KeyError, ValueError, BadZipFile) as error:
            raise AristotelianError(
                f"Could not read {dataset} from {', '.join(map(str, raw))}: {first_line(error)}. Delete the "
                "files and download them from the publisher, or from a mirror that keeps their format."
            ) from error

    write_store(output, progress(samples(), f"{dataset} image store", unit=" images"), checksums)
    log.info("Stored %s from %s", dataset, checksums or "its package")
