"""CIFAR-FS and FC100: two class splits of CIFAR-100's training and test images, pooled."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import pyarrow.parquet as pq

from aristotelian.datasets.store import Sample, decode_rgb


def read(files: Sequence[Path], classes: Sequence[Mapping[str, str]]) -> Iterator[Sample]:
    # By id, because many lists of CIFAR-100's names misspell class 26, crab.
    by_id = {int(row["id"]): row for row in classes}
    for path in files:
        with pq.ParquetFile(path) as file:
            for batch in file.iter_batches(1000, columns=["img", "fine_label"]):
                for record in batch.to_pylist():
                    row = by_id[record["fine_label"]]
                    yield Sample(row["split"], row["class"], decode_rgb(record["img"]["bytes"], ["PNG"]))
