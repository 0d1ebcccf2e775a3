"""`aristotelian features`: write a study's features to one Parquet file."""

import sys
import warnings
from collections.abc import Sequence
from itertools import chain
from pathlib import Path

import pyarrow.parquet as pq

from aristotelian.classifier.outputs import writable
from aristotelian.errors import AristotelianError
from aristotelian.storage import atomic
from aristotelian.study.feature_table import feature_tables


def main(study: str, dataset: str, backbone: str, output: Path, layers: Sequence[str] | None) -> None:
    output = writable(output, [Path(study)], "features")
    tables, rows = feature_tables(study, dataset, backbone, layers), 0
    if any(output.resolve().is_relative_to(Path("data", name).resolve()) for name in ("raw", "images", "studies")):
        raise AristotelianError(f"{output} is inside a folder that the workflow manages. Give -o another path.")
    with warnings.catch_warnings(record=True, action="always") as notices:
        first = next(tables)
    for notice in notices or ():
        print(notice.message, file=sys.stderr)
    with (
        atomic(output) as scratch,
        pq.ParquetWriter(scratch, first.schema, use_dictionary=["label", "split"]) as writer,
    ):
        for table in chain([first], tables):
            writer.write_table(table)
            rows += len(table)
    vectors = first.column_names[4:]
    print(f"Wrote {output}: {rows:,} rows, with name, label, split, view, and {vectors[0]} to {vectors[-1]}.")
