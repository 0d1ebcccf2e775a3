"""Atomic, versioned and checksummed files. None of the formats can hold code."""

import errno
import hashlib
import json
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import safetensors
import safetensors.numpy

from aristotelian.errors import AristotelianError, first_line
from aristotelian.termination import unwinding_on_termination

HEADER = "aristotelian"
REBUILD = "Delete it and run again."


class NewerFormat(AristotelianError):
    """A file that a newer release wrote. Unlike a damaged one, it must not be replaced."""


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch path that replaces `path` once the block has ended without an error."""
    # A fixed name, so that the rerun of a killed job overwrites what that job left.
    scratch = path.with_name(f".{path.name}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with unwinding_on_termination():
            try:
                yield scratch
                with scratch.open("rb+") as written:
                    os.fsync(written.fileno())
                scratch.replace(path)
            finally:
                scratch.unlink(missing_ok=True)
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise AristotelianError(f"There is no room to write {path}. Free some space, and run again.") from error
        raise


def write_text(path: Path, text: str) -> None:
    with atomic(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="\n")


def file_digest(path: Path, algorithm: str = "sha256") -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, lambda: hashlib.new(algorithm, usedforsecurity=False)).hexdigest()


def content_digest(details: Mapping[str, Any], arrays: Mapping[str, np.ndarray] | None = None) -> str:
    """SHA-256 of JSON-like details and of the names, types, shapes and values of arrays."""
    digest = hashlib.sha256(json.dumps(details, sort_keys=True).encode())
    for name, array in sorted((arrays or {}).items()):
        digest.update(f"{name}{array.dtype.str}{array.shape}".encode())
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()


@contextmanager
def reading(path: Path, cure: str = REBUILD) -> Iterator[None]:
    """Report whatever a parser raises on a missing or damaged file as one message that names the file."""
    try:
        yield
    except AristotelianError:
        raise
    except (
        OSError,
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        RecursionError,
        pa.ArrowException,
        safetensors.SafetensorError,
    ) as error:
        raise damaged(path, error, cure) from error


def damaged(path: Path, error: Exception, cure: str) -> AristotelianError:
    return AristotelianError(f"{path} is missing or damaged ({first_line(error)}). {cure}")


# Converts the details and the content (arrays, a table, or None for JSON) of one version of a format to the next.
Migration = Callable[[dict[str, Any], Any], tuple[dict[str, Any], Any]]


@dataclass(frozen=True)
class Format:
    """A kind of stored file. Each file's header names its format and version, and carries its details.

    `migrations` has an entry for each earlier version, which converts it to the next. They are applied as a file is
    read, and the file itself is left as it is.
    """

    name: str
    version: int
    migrations: Mapping[int, Migration] = field(default_factory=dict)

    def __post_init__(self) -> None:
        assert set(self.migrations) == set(range(1, self.version)), f"{self.name} lacks a migration"

    def header(self, details: Mapping[str, Any], arrays: Mapping[str, np.ndarray] | None = None) -> str:
        checksum = content_digest(details, arrays)
        fields = {"format": self.name, "version": self.version, "checksum": checksum, "details": details}
        return json.dumps(fields, sort_keys=True, indent=1)

    def save_json(self, path: Path, details: Mapping[str, Any]) -> None:
        write_text(path, self.header(details) + "\n")

    def load_json(self, path: Path) -> dict[str, Any]:
        with reading(path):
            return self._migrated(*self._checked(path, path.read_bytes()), None)[0]

    def save_arrays(self, path: Path, arrays: Mapping[str, np.ndarray], details: Mapping[str, Any]) -> None:
        arrays = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
        with atomic(path) as scratch:
            scratch.write_bytes(safetensors.numpy.save(arrays, {HEADER: self.header(details, arrays)}))

    def load_arrays(self, path: Path, cure: str = REBUILD) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
        with reading(path, cure), safetensors.safe_open(path, "numpy") as file:
            names = file.keys()
            arrays = {name: file.get_tensor(name) for name in names}
            details, arrays = self._migrated(*self._checked(path, file.metadata()[HEADER], arrays), arrays)
            return arrays, details

    def save_table(self, path: Path, table: pa.Table, details: Mapping[str, Any], **options: Any) -> None:
        table = table.replace_schema_metadata({HEADER: self.header(details)})
        with atomic(path) as scratch:
            pq.write_table(table, scratch, write_page_checksum=True, **options)

    def load_table(
        self, path: Path, columns: list[str] | None = None, cure: str = REBUILD
    ) -> tuple[pa.Table, dict[str, Any]]:
        with reading(path, cure), pq.ParquetFile(path, page_checksum_verification=True) as file:
            version, details = self._checked(path, file.schema_arrow.metadata[HEADER.encode()])
            if version == self.version:
                return file.read(columns, use_threads=False), details
            # An earlier version may have other columns, so all of them are read.
            details, table = self._migrated(version, details, file.read(use_threads=False))
            return table if columns is None else table.select(columns), details

    def _checked(
        self, path: Path, header: str | bytes, arrays: Mapping[str, np.ndarray] | None = None
    ) -> tuple[int, dict[str, Any]]:
        """Check a header against this format and the file's content, and give its version and details."""
        fields = json.loads(header)
        if fields["format"] != self.name:
            raise ValueError(f"its format is {fields['format']!r}, not {self.name!r}")
        if fields["version"] > self.version:
            raise NewerFormat(
                f"{path} was written by a newer release: it has version {fields['version']} of the {self.name} format, "
                f"and this release reads up to version {self.version}. Upgrade aristotelian-manifolds."
            )
        if fields["version"] not in (*self.migrations, self.version):
            raise ValueError(f"there was never a version {fields['version']}")
        if fields["checksum"] != content_digest(fields["details"], arrays):
            raise ValueError("its checksum does not match")
        return fields["version"], fields["details"]

    def _migrated(self, version: int, details: dict[str, Any], content: Any) -> tuple[dict[str, Any], Any]:
        for earlier in range(version, self.version):
            details, content = self.migrations[earlier](details, content)
        return details, content


def read_details(path: Path) -> dict[str, Any]:
    """Read the details in any stored file's header as they were written, without reading or verifying the rest."""
    with reading(path):
        return dict(_header(path)["details"])


def is_intact(path: Path) -> bool:
    """Say whether a stored file of any format and version matches its checksums."""
    try:
        with reading(path):
            if path.suffix == ".parquet":
                pq.ParquetFile(path, page_checksum_verification=True).read(use_threads=False)
            arrays = safetensors.numpy.load_file(path) if path.suffix == ".safetensors" else None
            header = _header(path)
            return bool(header["checksum"] == content_digest(header["details"], arrays))
    except AristotelianError:
        return False


def _header(path: Path) -> dict[str, Any]:
    if path.suffix == ".parquet":
        return json.loads(pq.read_schema(path).metadata[HEADER.encode()])
    if path.suffix == ".safetensors":
        with safetensors.safe_open(path, "numpy") as file:
            return json.loads(file.metadata()[HEADER])
    return json.loads(path.read_bytes())


# Defined here so that a header of scores can be read without loading pandas, as the workflow's DAG needs.
SCORES = Format("scores", 1)
