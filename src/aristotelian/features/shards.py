"""A shard: consecutive rows of a plan, with one fixed-size-list column for each layer and pooling."""

import zlib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from aristotelian.backbones.catalog import PROJECTED
from aristotelian.storage import REBUILD, Format, reading

SHARD = Format("features", 1)
MANIFEST = Format("features-manifest", 1)
ROWS = 256
# The standard deviation over patches. Few methods read it, so it has shards of its own beside a set's other shards.
# They also hold the pooling `projected`, where there is one.
SD = "sd"


def shards_of(length: int, part: int, parts: int) -> dict[str, range]:
    """The names and rows of one part's shards: every `parts`-th of a plan's, from number `part - 1` on."""
    starts = range((part - 1) * ROWS, length, parts * ROWS)
    return {f"shard{start // ROWS:05}.parquet": range(start, min(start + ROWS, length)) for start in starts}


def sd_file(path: Path) -> Path:
    """Name the shard that holds the pooling `sd` for the same rows as `path`."""
    return path.with_name(f"{SD}-{path.name}")


def column_name(layer: str, pooling: str) -> str:
    return f"{layer}.{pooling}"


def files_of_columns(shard: Path, names: Iterable[str]) -> dict[Path, list[str]]:
    """Group column names by the file that holds them: the `sd` file first, and then `shard` itself."""
    files: dict[Path, list[str]] = {sd_file(shard): [], shard: []}
    for name in names:
        files[sd_file(shard) if name.endswith((f".{SD}", f".{PROJECTED}")) else shard].append(name)
    return {path: held for path, held in files.items() if held}


def as_table(columns: Mapping[str, np.ndarray]) -> pa.Table:
    return pa.table(
        {name: pa.FixedSizeListArray.from_arrays(array.ravel(), array.shape[1]) for name, array in columns.items()}
    )


def write_shard(path: Path, start: int, columns: Mapping[str, np.ndarray], origin: Mapping[str, Any]) -> None:
    """`columns` are float32 (N, Z), for the rows of the plan from `start` on."""
    checksums = {name: zlib.crc32(np.ascontiguousarray(array).data) for name, array in columns.items()}
    details = {"origin": origin, "start": start, "checksums": checksums}
    # Activations neither repeat nor compress.
    SHARD.save_table(path, as_table(columns), details, compression="none", use_dictionary=False, write_statistics=False)


def read_shard(
    path: Path, start: int, names: list[str], cure: str = REBUILD
) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
    """The named columns, verified, and the shard's origin."""
    table, details = SHARD.load_table(path, names, cure)
    columns = {}
    with reading(path, cure):
        if details["start"] != start:
            raise ValueError(f"it starts at row {details['start']}, not {start}")
        for name in names:
            columns[name] = table[name].combine_chunks().flatten().to_numpy().reshape(len(table), -1)
            if zlib.crc32(columns[name].data) != details["checksums"][name]:
                raise ValueError(f"the checksum of {name} does not match")
    return columns, details["origin"]
