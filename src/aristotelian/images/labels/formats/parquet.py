"""Read a Parquet table, which may hold the images themselves, as those of the Hugging Face Hub do."""

import json
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from aristotelian.errors import AristotelianError, first_line

_BATCH = 64


def image_columns(file: Path) -> list[str]:
    """List the columns that hold image files: as bytes, or as the Hub's pairs of `bytes` and `path`."""
    with _opened(file) as table:
        return [field.name for field in table.schema_arrow if _holds_images(field.type)]


def read_rows(file: Path, image_column: str | None) -> list[list[Any]]:
    """Give the header and the rows, without reading any image. An image's cell has its row, from 0, and its name."""
    columns: dict[str, list[Any]] = {}
    with _opened(file) as table:
        for field in table.schema_arrow:
            if field.name == image_column and _holds_images(field.type):
                names = _image_names(table, field)
                columns[field.name] = [f"{row}/{name or ''}" for row, name in enumerate(names)]
            elif _holds_cells(field.type):
                values, classes = table.read([field.name])[0].to_pylist(), _class_names(table, field.name)
                columns[field.name] = [classes.get(value, value) for value in values] if classes else values
    return [list(columns), *map(list, zip(*columns.values(), strict=True))]


def read_images(file: Path, column: str, rows: Collection[int]) -> Iterator[tuple[int, bytes]]:
    """Yield each of these rows with its image file's content, which is empty where the table has none."""
    with _opened(file) as table:
        cells = (cell for batch in table.iter_batches(_BATCH, columns=[column]) for cell in batch[0])
        for row, cell in enumerate(cells):
            if row in rows:
                value = cell.as_py()
                yield row, (value["bytes"] if isinstance(value, dict) else value) or b""


@contextmanager
def _opened(file: Path) -> Iterator[pq.ParquetFile]:
    try:
        with pq.ParquetFile(file) as table:
            yield table
    except (pa.ArrowException, OSError) as error:
        raise AristotelianError(f"{file} cannot be read as Parquet ({first_line(error)}). Fetch it again.") from error


def _holds_images(kind: pa.DataType) -> bool:
    if pa.types.is_struct(kind):
        return kind.get_field_index("bytes") >= 0
    return bool(pa.types.is_binary(kind) or pa.types.is_large_binary(kind))


def _holds_cells(kind: pa.DataType) -> bool:
    """Say whether a column could hold labels or groups. The others, such as embeddings, may be large."""
    if pa.types.is_list(kind):
        return bool(pa.types.is_integer(kind.value_type) or pa.types.is_string(kind.value_type))
    return not (pa.types.is_nested(kind) or _holds_images(kind))


def _image_names(table: pq.ParquetFile, field: pa.Field) -> list[str | None]:
    if pa.types.is_struct(field.type) and field.type.get_field_index("path") >= 0:
        return list(table.read([f"{field.name}.path"]).flatten()[0].to_pylist())
    return [None] * int(table.metadata.num_rows)


def _class_names(table: pq.ParquetFile, column: str) -> dict[int, str]:
    """Give the names of the numbers in one of the Hub's `ClassLabel` columns, where -1 stands for no label."""
    with suppress(KeyError, TypeError, ValueError):
        feature = json.loads(table.schema_arrow.metadata[b"huggingface"])["info"]["features"][column]
        return {-1: "", **dict(enumerate(feature["names"]))}
    return {}
