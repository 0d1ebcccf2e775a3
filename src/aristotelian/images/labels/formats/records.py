"""Read JSON Lines, a JSON list of objects, or Label Studio's JSON export as a table."""

import io
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from aristotelian.errors import AristotelianError

Record = dict[str, Any]


def read_records(table: Path, text: str) -> list[tuple[int, list[Any]]]:
    """Give the keys as a header, numbered 0, and then each object's values, numbered by its line or its place."""
    objects = _listed(table, text) if text.lstrip().startswith("[") else _lines(table, text)
    records = [(number, flat) for number, record in objects for flat in _flattened(record)]
    keys = list(dict.fromkeys(key for _, record in records for key in record))
    return [(0, keys), *((number, [record.get(key) for key in keys]) for number, record in records)]


def _listed(table: Path, text: str) -> Iterator[tuple[int, Record]]:
    try:
        entries = json.loads(text, object_pairs_hook=_record)
    except (ValueError, RecursionError) as error:
        raise AristotelianError(f"{table} is not valid JSON: {error}. Correct it.") from error
    if not all(isinstance(entry, dict) for entry in entries):
        raise _no_table(table)
    return enumerate(entries, 1)


def _lines(table: Path, text: str) -> Iterator[tuple[int, Record]]:
    for number, line in enumerate(io.StringIO(text, newline=None), 1):
        try:
            record = {**json.loads(line.strip() or "{}", object_pairs_hook=_record)}
        except (ValueError, TypeError, RecursionError) as error:
            if number == 1 and table.suffix.lower() == ".json":
                raise _no_table(table) from error
            raise AristotelianError(f"Line {number} of {table} is not a JSON object: {error}. Correct it.") from error
        yield number, record


def _record(pairs: list[tuple[str, Any]]) -> Record:
    """Make an object, and refuse a repeated key, of which `json` would keep the last."""
    if len(record := dict(pairs)) < len(pairs):
        keys = [key for key, _ in pairs]
        raise ValueError(f"an object has the key {next(key for key in keys if keys.count(key) > 1)!r} twice")
    return record


def _flattened(record: Record) -> list[Record]:
    """Turn a task of Label Studio into a record for each annotation, as in its CSV. Any other record stays as it is."""
    try:
        choices = [
            {each["from_name"]: each["value"]["choices"] for each in annotation["result"] if each["type"] == "choices"}
            for annotation in record["annotations"]
            if not annotation.get("was_cancelled")
        ]
        return [{**record["data"], **chosen} for chosen in choices or [{}]]
    except (KeyError, TypeError, AttributeError):
        return [record]


def _no_table(table: Path) -> AristotelianError:
    return AristotelianError(
        f'{table} is JSON, but not a list of objects such as {{"path": "1.jpg", "label": "cat"}}. Export the labels '
        "as such a list, or as a CSV."
    )
